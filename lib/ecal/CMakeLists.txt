fedreco_library(USES daq fit
  SOURCES calibration.cpp conditions.cpp default_constants.cpp endcap_map.cpp packer.cpp
  KERNELS ratio_time_warps.cpp reconstruct.cpp refit.cpp spikes.cpp unpack.cpp
  LANES lanes/multifit.cpp lanes/ratio_time.cpp lanes/refit.cpp)
