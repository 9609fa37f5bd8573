fedreco_library(USES tracking calo
  SOURCES calorimeters.cpp collisions.cpp crystal_showers.cpp ecal_response.cpp hard_process.cpp hcal_response.cpp
          phase0_geometry.cpp pixel_detector.cpp pixel_geometry.cpp pixel_hits.cpp pixel_transport.cpp
          showers.cpp simulator.cpp vme_response.cpp)
