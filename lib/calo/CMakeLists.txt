fedreco_library(USES ecal hcal
  SOURCES cells.cpp ecal_geometry.cpp hcal_geometry.cpp thresholds.cpp tower_map.cpp tower_matrix.cpp
  KERNELS clusters.cpp depths.cpp share.cpp topology.cpp towers.cpp)
