fedreco_library(USES core
  SOURCES crc32.cpp detectors.cpp fragment_list.cpp raw_event.cpp tcds.cpp
  KERNELS check.cpp
  PRIVATE ZLIB::ZLIB)
