fedreco_library(core SOURCES table.cpp text.cpp KERNELS arena.cpp backend.cpp)
fedreco_library(daq USES core SOURCES detectors.cpp raw_event.cpp tcds.cpp KERNELS check.cpp)
fedreco_library(pixel USES daq
  SOURCES conditions.cpp packer.cpp
  KERNELS cluster_lanes.cpp cluster_teams.cpp collect.cpp device_conditions.cpp reconstruct.cpp)
fedreco_library(sim USES pixel SOURCES pixel_detector.cpp pixel_hits.cpp simulator.cpp)
fedreco_library(io USES pixel
  SOURCES checksums.cpp compare.cpp conditions_file.cpp event_columns.cpp event_file_reader.cpp event_file_writer.cpp
          format.cpp frd.cpp hdf5.cpp import.cpp input_file.cpp output_file.cpp pixel_tables.cpp pixeltrack_events.cpp
          raw_reader.cpp raw_writer.cpp summary.cpp text_table.cpp
  PRIVATE HDF5::HDF5 ZLIB::ZLIB)
target_link_libraries(fedreco_io PUBLIC MPI::MPI_CXX nlohmann_json::nlohmann_json)
set_source_files_properties(io/format.cpp PROPERTIES COMPILE_DEFINITIONS FEDRECO_VERSION="${PROJECT_VERSION}")
fedreco_library(campaign USES io sim
  SOURCES assembly.cpp bench.cpp block_dealer.cpp block_reader.cpp build_info.cpp builtin_conditions.cpp export.cpp
          job.cpp
          job_file.cpp part_writer.cpp parts_folder.cpp plan.cpp progress.cpp run.cpp world.cpp
  KERNELS engine.cpp
  PRIVATE Threads::Threads tomlplusplus::tomlplusplus)
set_source_files_properties(campaign/build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "FEDRECO_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>\"")
