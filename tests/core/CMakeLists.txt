fedreco_tests(core SOURCES host_memory_test.cpp thread_pool_test.cpp KERNELS collection_test.cpp radix_sort_test.cpp)
