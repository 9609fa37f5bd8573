fedreco_library(USES pixel
  SOURCES conditions.cpp setup.cpp lanes/links.cpp
  KERNELS hits.cpp links.cpp tracks.cpp vertices.cpp)
