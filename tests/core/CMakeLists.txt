fedreco_tests(core KERNELS collection_test.cpp radix_sort_test.cpp)
