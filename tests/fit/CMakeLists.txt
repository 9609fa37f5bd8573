fedreco_tests(fit SOURCES fit_test.cpp lane_pool_test.cpp)
