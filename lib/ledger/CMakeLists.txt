fedreco_library(LIGHT USES checkpoint
  SOURCES account.cpp campaign_folder.cpp import_account.cpp ledger.cpp membership.cpp mixing.cpp outdated.cpp
          output_account.cpp)
