fedreco_library(campaign USES io sim
  SOURCES assembly.cpp bench.cpp block_dealer.cpp block_reader.cpp build_info.cpp builtin_conditions.cpp export.cpp
          catalogue.cpp job.cpp
          job_file.cpp part_writer.cpp parts_folder.cpp plan.cpp progress.cpp run.cpp world.cpp
  KERNELS daq_chain.cpp engine.cpp pixel_chain.cpp
  PRIVATE Threads::Threads tomlplusplus::tomlplusplus)
set_source_files_properties(build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "FEDRECO_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>\"")
