fedreco_library(USES core
  SOURCES correlation.cpp)
