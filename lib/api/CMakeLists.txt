fedreco_library(LIGHT USES driver
  SOURCES fedreco.cpp)
target_include_directories(fedreco_api PUBLIC include)
