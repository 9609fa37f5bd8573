fedreco_library(campaign USES io sim
  SOURCES assembly.cpp attempt.cpp bench.cpp block_reader.cpp block_results.cpp build_info.cpp builtin_conditions.cpp
          campaign_folder.cpp catalogue.cpp checkpoint.cpp coordinator.cpp crew.cpp era_rules.cpp
          event_groups.cpp export.cpp file_dealer.cpp folder_import.cpp
          folder_run.cpp job.cpp job_file.cpp job_record.cpp mailbox.cpp merge.cpp output_job.cpp part_file.cpp plan.cpp
          progress.cpp run.cpp status.cpp stream.cpp survey.cpp table_rule.cpp tables.cpp world.cpp
  KERNELS daq_chain.cpp ecal_chain.cpp engine.cpp hcal_chain.cpp pixel_chain.cpp
  PRIVATE Threads::Threads tomlplusplus::tomlplusplus)
set_source_files_properties(build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "FEDRECO_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>\"")
target_compile_options(fedreco_campaign PRIVATE ${FEDRECO_QUICK_TO_CHECK})
