fedreco_tests(pixel
  SOURCES clusterizer_test.cpp conditions_test.cpp model.cpp raw_to_clusters_test.cpp reference_test.cpp
  KERNELS run_kernels.cpp)
