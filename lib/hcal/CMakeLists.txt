fedreco_library(USES daq fit
  SOURCES calibration.cpp cell_maker.cpp conditions.cpp detid_names.cpp electronics_map.cpp hb_minus.cpp
          pulse_shapes.cpp pulse_tables.cpp raw/packer.cpp raw/qie.cpp vme/packer.cpp window_sum.cpp
  KERNELS hit_threads.cpp reconstruct.cpp raw/frame.cpp raw/unpack.cpp vme/spigots.cpp
  LANES lanes/hits.cpp lanes/unpack.cpp)
