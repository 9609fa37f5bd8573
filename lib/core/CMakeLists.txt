fedreco_library(
  SOURCES table.cpp text.cpp runtime/cpu_check.cpp runtime/host_memory.cpp runtime/thread_pool.cpp simd/power.cpp
  KERNELS arena.cpp collection.cpp workspace.cpp runtime/backend.cpp runtime/cuda_driver.cpp runtime/gpu.cpp runtime/stream_clock.cpp
  PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
