fedreco_library(USES daq io/hdf5 io/text
  SOURCES conditions.cpp conditions_file.cpp event_columns.cpp event_file_reader.cpp event_file_writer.cpp event_ids.cpp
          event_pick.cpp format.cpp lineage.cpp lumi_mask.cpp raw_reader.cpp raw_writer.cpp sections.cpp summary.cpp
          validity.cpp)
set_source_files_properties(format.cpp PROPERTIES COMPILE_DEFINITIONS FEDRECO_VERSION="${PROJECT_VERSION}")
