fedreco_library(core SOURCES table.cpp text.cpp KERNELS arena.cpp backend.cpp)
