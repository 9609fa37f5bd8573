fedreco_library(LIGHT USES io/hdf5
  SOURCES message_queue.cpp world.cpp)
target_link_libraries(fedreco_mpi PUBLIC MPI::MPI_CXX)
