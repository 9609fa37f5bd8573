fedreco_library(LIGHT USES engine
  SOURCES build_info.cpp event_groups.cpp event_queue.cpp event_selection.cpp input_contents.cpp input_record.cpp
          job_record.cpp lumi_scan.cpp processing_settings.cpp step_times.cpp survey.cpp table_rule.cpp)
set_source_files_properties(build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "FEDRECO_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>\"")

set(commit_file ${CMAKE_CURRENT_BINARY_DIR}/build_commit.cpp)
add_custom_target(fedreco_commit BYPRODUCTS ${commit_file} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_file} -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake)
target_sources(fedreco_plan PRIVATE ${commit_file})
set_source_files_properties(${commit_file} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(fedreco_plan fedreco_commit)
