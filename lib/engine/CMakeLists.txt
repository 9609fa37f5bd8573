fedreco_library(USES detectors
  SOURCES block_input.cpp block_results.cpp
  KERNELS engine.cpp skim.cpp)
