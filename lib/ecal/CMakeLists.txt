fedreco_library(ecal USES daq fit
  SOURCES calibration.cpp conditions.cpp default_constants.cpp endcap_map.cpp multifit_lanes.cpp packer.cpp
          ratio_time_lanes.cpp refit_lanes.cpp
  KERNELS ratio_time_warps.cpp reconstruct.cpp refit.cpp unpack.cpp)
