fedreco_library(USES io/file
  SOURCES attributes.cpp chunk_encoding.cpp chunk_reader.cpp dataset.cpp frame_driver.cpp hdf5.cpp
  PRIVATE HDF5::HDF5 ZLIB::ZLIB)
if(HDF5_IS_PARALLEL)
  # The headers of a parallel HDF5 include mpi.h.
  target_link_libraries(fedreco_io_hdf5 PRIVATE MPI::MPI_CXX)
endif()
