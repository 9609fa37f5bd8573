fedreco_tests(core KERNELS collection_test.cpp)
