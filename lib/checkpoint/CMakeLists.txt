fedreco_library(USES plan
  SOURCES assembly.cpp checkpoint.cpp draft_file.cpp draft_layout.cpp part_file.cpp stored_block.cpp)
