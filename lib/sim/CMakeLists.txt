fedreco_library(sim USES tracking SOURCES calorimeters.cpp pixel_detector.cpp pixel_hits.cpp simulator.cpp)
