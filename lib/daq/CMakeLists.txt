fedreco_library(daq USES core SOURCES detectors.cpp raw_event.cpp tcds.cpp KERNELS check.cpp)
