fedreco_tests(fit SOURCES fit_test.cpp)
