fedreco_tests(campaign SOURCES coordinator_test.cpp KERNELS steady_state_test.cpp)
