add_library(fedreco_app OBJECT
  bench.cpp command.cpp command_line.cpp compare.cpp conditions.cpp export.cpp
  import.cpp inspect.cpp main.cpp merge.cpp metrics.cpp report.cpp
  run.cpp simulate.cpp status.cpp job_options.cpp)
target_link_libraries(fedreco_app PUBLIC fedreco_driver fedreco_commands PRIVATE CLI11::CLI11)
fedreco_use_profile(fedreco_app light)
# It only parses, and takes a minute to optimise.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(fedreco)
target_link_libraries(fedreco PRIVATE fedreco_app)
