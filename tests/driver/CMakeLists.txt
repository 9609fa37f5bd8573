fedreco_tests(driver SOURCES block_scheduler_test.cpp draft_test.cpp race_test.cpp KERNELS steady_state_test.cpp)
