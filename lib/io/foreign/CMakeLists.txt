fedreco_library(USES io/store
  SOURCES frd.cpp import.cpp pixeltrack_events.cpp root_events.cpp)
