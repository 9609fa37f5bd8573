fedreco_library(USES driver
  SOURCES bench.cpp collection_difference.cpp compare.cpp export.cpp merge.cpp row_matching.cpp value_comparison.cpp)
