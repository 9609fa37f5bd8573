fedreco_library(io USES tracking ecal hcal
  SOURCES checksums.cpp chunk_encoding.cpp collection_difference.cpp column_names.cpp compare.cpp conditions_file.cpp
          ecal_table_builder.cpp ecal_tables.cpp ecal_xml.cpp
          event_columns.cpp event_file_reader.cpp event_file_writer.cpp event_ids.cpp file_identity.cpp file_list.cpp
          format.cpp
          frame_driver.cpp frd.cpp hcal_map.cpp hcal_tables.cpp hdf5.cpp hdf5_attributes.cpp hdf5_dataset.cpp import.cpp
          input_file.cpp json.cpp lineage.cpp lumi_mask.cpp output_file.cpp
          pixel_geometry.cpp pixel_tables.cpp pixeltrack_events.cpp plain_file.cpp plausibility.cpp
          raw_reader.cpp raw_writer.cpp
          python_tool.cpp root_events.cpp row_matching.cpp sections.cpp summary.cpp temporary_file.cpp
          text_lines.cpp text_rows.cpp text_table.cpp value_comparison.cpp
  PRIVATE HDF5::HDF5 ZLIB::ZLIB pugixml::pugixml)
target_link_libraries(fedreco_io PUBLIC MPI::MPI_CXX nlohmann_json::nlohmann_json)
set_source_files_properties(format.cpp PROPERTIES COMPILE_DEFINITIONS FEDRECO_VERSION="${PROJECT_VERSION}")
set_source_files_properties(import.cpp json.cpp lineage.cpp lumi_mask.cpp sections.cpp summary.cpp
  PROPERTIES COMPILE_OPTIONS "${FEDRECO_QUICK_TO_CHECK}")
