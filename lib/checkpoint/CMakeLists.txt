fedreco_library(USES plan
  SOURCES assembly.cpp checkpoint.cpp part_file.cpp)
