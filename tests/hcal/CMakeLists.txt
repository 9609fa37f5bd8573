fedreco_tests(hcal SOURCES hit_test.cpp reference_test.cpp unpack_test.cpp vme_test.cpp)
