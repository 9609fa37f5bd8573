fedreco_tests(sim SOURCES simulator_test.cpp)
