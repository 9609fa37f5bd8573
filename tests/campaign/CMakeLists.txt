fedreco_tests(campaign SOURCES coordinator_test.cpp race_test.cpp KERNELS steady_state_test.cpp)
