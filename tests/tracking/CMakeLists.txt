fedreco_tests(tracking SOURCES fit_test.cpp reference_test.cpp tracks_test.cpp vertices_test.cpp KERNELS run_kernels.cpp)
