fedreco_library(USES daq fit
  SOURCES calibration.cpp cell_maker.cpp conditions.cpp detid_names.cpp electronics_map.cpp hb_minus.cpp
          pulse_shapes.cpp qie.cpp lanes/hits.cpp lanes/unpack.cpp raw/packer.cpp
  KERNELS frame.cpp hit_threads.cpp reconstruct.cpp raw/unpack.cpp)
