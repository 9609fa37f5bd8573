fedreco_library(LIGHT USES sim io/foreign
  SOURCES builtin_conditions.cpp catalogue.cpp era_rules.cpp job_config.cpp job_file.cpp tables.cpp
          daq/description.cpp
          ecal/constant_tables.cpp ecal/description.cpp ecal/era_choices.cpp
          hcal/description.cpp hcal/era_choices.cpp
          pixel/description.cpp pixel/era_choices.cpp
          ecal/table_builder.cpp ecal/table_files.cpp ecal/xml_files.cpp hcal/map_file.cpp hcal/table_files.cpp
          pixel/geometry_file.cpp pixel/table_files.cpp
  KERNELS daq/chain.cpp ecal/chain.cpp hcal/chain.cpp pixel/chain.cpp
  PRIVATE pugixml::pugixml tomlplusplus::tomlplusplus)
