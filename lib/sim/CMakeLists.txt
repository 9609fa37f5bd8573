fedreco_library(sim USES tracking
  SOURCES calorimeters.cpp collisions.cpp pixel_detector.cpp pixel_geometry.cpp pixel_hits.cpp pixel_transport.cpp simulator.cpp)
