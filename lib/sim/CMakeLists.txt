fedreco_library(USES tracking ecal hcal
  SOURCES calorimeters.cpp collisions.cpp ecal_response.cpp hcal_response.cpp phase0_geometry.cpp pixel_detector.cpp
          pixel_geometry.cpp pixel_hits.cpp pixel_transport.cpp simulator.cpp vme_response.cpp)
