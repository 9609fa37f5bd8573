fedreco_test_objects(fuzz_targets test conddb_target.cpp detector_targets.cpp file_targets.cpp)
target_link_libraries(fedreco_tests PRIVATE fuzz_targets)
fedreco_tests(fuzz SOURCES replay_test.cpp)

# Every build compiles the entry points, so that they are linted. Only the preset "fuzz" can link them.
fedreco_test_objects(fuzz_entry test fuzzer.cpp)
if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
  add_executable(fedreco_fuzzer)
  target_link_libraries(fedreco_fuzzer PRIVATE fuzz_entry fuzz_targets)
  target_link_options(fedreco_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
