fedreco_tests(calo SOURCES cells_test.cpp clusters_test.cpp model.cpp reference_test.cpp spikes_test.cpp towers_test.cpp
  KERNELS run_kernels.cpp)
