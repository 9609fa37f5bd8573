target_sources(fedreco_sim PRIVATE lib/sim/ecal_response.cpp lib/sim/hcal_response.cpp)
