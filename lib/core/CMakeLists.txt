fedreco_library(core
  SOURCES cpu_check.cpp host_memory.cpp table.cpp text.cpp
  KERNELS arena.cpp backend.cpp cuda_driver.cpp gpu.cpp stream_clock.cpp
  PRIVATE ${CMAKE_DL_LIBS})
