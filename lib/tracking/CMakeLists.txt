fedreco_library(tracking USES pixel
  SOURCES conditions.cpp link_lanes.cpp setup.cpp
  KERNELS hits.cpp links.cpp tracks.cpp vertices.cpp)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL target_sources fedreco_io PRIVATE lib/io/pixel_geometry.cpp)
