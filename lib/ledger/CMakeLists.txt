fedreco_library(LIGHT USES checkpoint
  SOURCES status.cpp campaign_folder.cpp import_status.cpp ledger.cpp campaign_index.cpp compatibility.cpp outdated.cpp
          output_status.cpp)
