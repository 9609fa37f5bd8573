fedreco_library(LIGHT USES checkpoint
  SOURCES campaign_folder.cpp campaign_index.cpp compatibility.cpp import_status.cpp ledger.cpp outdated.cpp
          output_status.cpp overlaps.cpp read_ledger.cpp status.cpp)
