fedreco_library(USES daq
  SOURCES conditions.cpp modules.cpp packer.cpp
  KERNELS collect.cpp device_conditions.cpp reconstruct.cpp
  LANES lanes/cluster.cpp)
