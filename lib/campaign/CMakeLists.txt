set(commit_file ${CMAKE_CURRENT_BINARY_DIR}/build_commit.cpp)
add_custom_target(fedreco_commit BYPRODUCTS ${commit_file} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_file} -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake)

fedreco_library(campaign USES io sim
  SOURCES account.cpp assembly.cpp attempt.cpp bench.cpp block_reader.cpp block_results.cpp build_info.cpp
          builtin_conditions.cpp campaign_folder.cpp catalogue.cpp census.cpp checkpoint.cpp coordinator.cpp crew.cpp
          earlier_work.cpp era_rules.cpp event_groups.cpp export.cpp file_dealer.cpp folder_run.cpp import_account.cpp
          import_job.cpp input_checksum.cpp job.cpp job_file.cpp job_record.cpp ledger.cpp mailbox.cpp membership.cpp
          merge.cpp mixing.cpp outdated.cpp output_account.cpp output_job.cpp part_file.cpp plan.cpp presence.cpp
          progress.cpp recipe.cpp run.cpp stream.cpp survey.cpp table_rule.cpp tables.cpp world.cpp ${commit_file}
  KERNELS daq_chain.cpp ecal_chain.cpp engine.cpp hcal_chain.cpp pixel_chain.cpp
  PRIVATE Threads::Threads tomlplusplus::tomlplusplus)
add_dependencies(fedreco_campaign fedreco_commit)
set_source_files_properties(build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "FEDRECO_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>\"")
target_compile_options(fedreco_campaign PRIVATE ${FEDRECO_QUICK_TO_CHECK})
