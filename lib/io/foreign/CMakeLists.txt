fedreco_library(USES io/store
  SOURCES frd.cpp frd_source.cpp import.cpp pixeltrack_events.cpp root_events.cpp
          conddb/archive.cpp conddb/database.cpp conddb/run_info.cpp conddb/tag_choice.cpp
  PRIVATE SQLite::SQLite3 OpenSSL::Crypto)
