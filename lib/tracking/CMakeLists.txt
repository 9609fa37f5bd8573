fedreco_library(tracking USES pixel
  SOURCES conditions.cpp link_lanes.cpp setup.cpp
  KERNELS hits.cpp links.cpp tracks.cpp vertices.cpp)
