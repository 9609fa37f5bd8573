fedreco_tests(campaign KERNELS steady_state_test.cpp)
