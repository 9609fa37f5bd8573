fedreco_library(USES io/file
  SOURCES attributes.cpp chunk_encoding.cpp dataset.cpp frame_driver.cpp hdf5.cpp
  PRIVATE HDF5::HDF5 MPI::MPI_CXX ZLIB::ZLIB)
