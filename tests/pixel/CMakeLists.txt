fedreco_tests(pixel
  SOURCES clusterizer_test.cpp conditions_test.cpp model.cpp phase0_test.cpp raw_to_clusters_test.cpp reference_test.cpp
  KERNELS run_kernels.cpp)

# This is a static library so that the test program of each SIMD width can replace it with its own copy.
if(NOT FEDRECO_ON_GPU)
  add_library(pixel_test_lanes STATIC digi_source_lanes.cpp)
  target_link_libraries(pixel_test_lanes PRIVATE fedreco_test_support)
  fedreco_use_profile(pixel_test_lanes kernel_test)
  target_link_libraries(pixel_kernel_tests PUBLIC pixel_test_lanes)
endif()
