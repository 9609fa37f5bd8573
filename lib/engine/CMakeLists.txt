fedreco_library(USES detectors
  SOURCES block_results.cpp
  KERNELS engine.cpp)
