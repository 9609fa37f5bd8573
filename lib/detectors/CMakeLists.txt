fedreco_library(LIGHT USES sim io/foreign
  SOURCES builtin_conditions.cpp catalogue.cpp criterion.cpp database_tables.cpp era_rules.cpp job_config.cpp
          job_file.cpp table_cache.cpp tables.cpp
          calo/description.cpp calo/table_files.cpp daq/description.cpp
          ecal/constant_tables.cpp ecal/description.cpp ecal/era_choices.cpp
          hcal/description.cpp hcal/era_choices.cpp hcal/map_check.cpp
          pixel/description.cpp pixel/detector_tables.cpp pixel/era_choices.cpp
          ecal/table_builder.cpp ecal/table_files.cpp ecal/xml_files.cpp hcal/map_file.cpp hcal/table_files.cpp
          pixel/geometry_file.cpp pixel/link_map.cpp pixel/table_files.cpp
          ecal/payloads.cpp hcal/payloads.cpp pixel/alignment.cpp pixel/hit_errors.cpp pixel/payloads.cpp
  KERNELS calo/chain.cpp daq/chain.cpp ecal/chain.cpp hcal/chain.cpp pixel/chain.cpp
  PRIVATE pugixml::pugixml tomlplusplus::tomlplusplus)

# The detectors use the same names for their own things, so each folder is a batch of its own.
set_target_properties(fedreco_detectors PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources fedreco_detectors SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP detectors_${folder})
endforeach()
