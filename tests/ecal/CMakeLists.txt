fedreco_tests(ecal SOURCES hit_test.cpp reference_test.cpp unpack_test.cpp KERNELS peak_times.cpp)
