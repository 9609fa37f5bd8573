fedreco_library(USES pixel
  SOURCES conditions.cpp setup.cpp
  KERNELS hits.cpp links.cpp tracks.cpp vertices.cpp
  LANES lanes/links.cpp)
