fedreco_library(core SOURCES cpu_check.cpp table.cpp text.cpp KERNELS arena.cpp backend.cpp)
