fedreco_tests(driver SOURCES coordinator_test.cpp race_test.cpp KERNELS steady_state_test.cpp)
