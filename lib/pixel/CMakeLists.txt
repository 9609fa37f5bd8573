fedreco_library(pixel USES daq
  SOURCES conditions.cpp packer.cpp
  KERNELS cluster_lanes.cpp cluster_teams.cpp collect.cpp device_conditions.cpp reconstruct.cpp)
