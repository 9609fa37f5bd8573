fedreco_library(hcal USES daq fit
  SOURCES calibration.cpp cell_maker.cpp conditions.cpp detid_names.cpp electronics_map.cpp hb_minus.cpp hit_lanes.cpp packer.cpp
          pulse_shapes.cpp qie.cpp unpack_lanes.cpp
  KERNELS frame.cpp hit_threads.cpp reconstruct.cpp unpack.cpp)
