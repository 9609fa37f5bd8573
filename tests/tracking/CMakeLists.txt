fedreco_tests(tracking SOURCES fit_test.cpp reference_test.cpp tracks_test.cpp vertices_test.cpp KERNELS run_kernels.cpp)

# The link search again at other widths: a copy of it takes the place of the library's.
function(fedreco_link_search_tests name cpu_flag)
  set(program fedreco_tracking_tests_${name})
  add_executable(${program} ${PROJECT_SOURCE_DIR}/lib/tracking/link_lanes.cpp)
  target_compile_options(${program} PRIVATE ${ARGN})
  target_link_libraries(${program} PRIVATE tracking_tests tracking_kernel_tests pixel_tests pixel_kernel_tests)
  add_test(NAME simd.tracking.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/support/if-cpu-has.sh ${cpu_flag} $<TARGET_FILE:${program}> --gtest_filter=*Tracking.*/lanes)
  set_tests_properties(simd.tracking.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  fedreco_link_search_tests(no_simd any -DFEDRECO_LANES=1 -fno-tree-vectorize)
  fedreco_link_search_tests(portable_16_lanes any -DFEDRECO_LANES=16 -Wno-psabi)
endif()
