fedreco_library(USES daq
  SOURCES conditions.cpp packer.cpp
  KERNELS cluster_teams.cpp collect.cpp device_conditions.cpp reconstruct.cpp lanes/cluster.cpp)
