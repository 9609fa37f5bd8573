add_library(fedreco_app OBJECT
  bench.cpp command.cpp command_line.cpp compare.cpp conditions.cpp ecal_table_options.cpp export.cpp
  hcal_table_options.cpp import.cpp inspect.cpp main.cpp merge.cpp metrics.cpp pixel_table_options.cpp report.cpp
  run.cpp simulate.cpp status.cpp task_options.cpp)
target_link_libraries(fedreco_app PRIVATE fedreco_api CLI11::CLI11 fmt::fmt)
target_compile_options(fedreco_app PRIVATE ${FEDRECO_QUICK_TO_CHECK})
# It only parses, and takes a minute to optimise.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(fedreco)
target_link_libraries(fedreco PRIVATE fedreco_app fedreco_api)
