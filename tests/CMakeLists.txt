find_package(GTest REQUIRED)
include(GoogleTest)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH beside_checkout)

add_library(fedreco_test_support INTERFACE)
target_include_directories(fedreco_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(fedreco_test_support INTERFACE FEDRECO_DEFAULT_TEST_DATA="${beside_checkout}/shared/data")
target_link_libraries(fedreco_test_support INTERFACE fedreco_campaign GTest::gtest)

function(fedreco_test_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC fedreco_test_support)
  if(NOT name MATCHES kernel)
    target_compile_options(${name} PRIVATE $<IF:$<CONFIG:Sanitize>,-O0,-O1>)  # Quicker to build.
  endif()
endfunction()

fedreco_test_objects(pixel_tests
  support/main.cpp pixel/clusterizer_test.cpp pixel/model.cpp pixel/raw_to_clusters_test.cpp pixel/reference_test.cpp)
fedreco_test_objects(other_tests
  daq/crc16_test.cpp io/checksums_test.cpp io/text_table_test.cpp pixel/conditions_test.cpp)
fedreco_test_objects(pixel_kernel_tests pixel/run_kernels.cpp)
fedreco_test_objects(other_kernel_tests daq/check_test.cpp)
target_link_libraries(pixel_kernel_tests PRIVATE fedreco_kokkos)
target_link_libraries(other_kernel_tests PRIVATE fedreco_kokkos)

add_executable(fedreco_tests)
target_link_libraries(fedreco_tests PRIVATE pixel_tests pixel_kernel_tests other_tests other_kernel_tests)

# fedreco_tests(NAME [SOURCES file...] [KERNELS file...]) adds a folder's files to the test program.
function(fedreco_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;KERNELS")
  if(arg_SOURCES)
    fedreco_test_objects(${name}_tests ${arg_SOURCES})
    target_link_libraries(fedreco_tests PRIVATE ${name}_tests)
  endif()
  if(arg_KERNELS)
    fedreco_test_objects(${name}_kernel_tests ${arg_KERNELS})
    target_link_libraries(${name}_kernel_tests PRIVATE fedreco_kokkos)
    target_link_libraries(fedreco_tests PRIVATE ${name}_kernel_tests)
  endif()
endfunction()

foreach(folder campaign core ecal fit fuzz hcal sim tracking)
  add_subdirectory(${folder})
endforeach()

if(CUDA IN_LIST Kokkos_DEVICES)
  add_executable(fedreco_with_faults support/gpu_faults.cpp)
  target_link_libraries(fedreco_with_faults PRIVATE fedreco_app fedreco_api CUDA::toolkit)
  foreach(call dlopen cudaGetDeviceCount cudaFuncGetAttributes cudaMalloc cudaLaunchKernel __cudaLaunchKernel
               cudaStreamSynchronize cudaGetLastError)
    target_link_options(fedreco_with_faults PRIVATE LINKER:--wrap=${call})
  endforeach()
endif()

set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
gtest_discover_tests(fedreco_tests ${discovery} TEST_FILTER -Reference*)
gtest_discover_tests(fedreco_tests ${discovery} TEST_FILTER Reference* PROPERTIES LABELS reference)

# The lane schedules' tests again for each instruction set: copies of their files take the place of the libraries'.
function(fedreco_simd_tests name cpu_flag)
  set(program fedreco_tests_${name})
  set(copies pixel/cluster_lanes.cpp tracking/link_lanes.cpp hcal/unpack_lanes.cpp hcal/hit_lanes.cpp
             ecal/multifit_lanes.cpp ecal/ratio_time_lanes.cpp ecal/refit_lanes.cpp)
  list(TRANSFORM copies PREPEND ${PROJECT_SOURCE_DIR}/lib/)
  add_executable(${program} ${copies})
  target_compile_options(${program} PRIVATE -DFEDRECO_ROLLED_LOOPS -O2 ${ARGN})  # Quicker to build.
  target_link_libraries(${program} PRIVATE pixel_tests pixel_kernel_tests tracking_tests tracking_kernel_tests ecal_tests
                                           hcal_tests fedreco_kokkos)
  add_test(NAME simd.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/if-cpu-has.sh ${cpu_flag} $<TARGET_FILE:${program}> --gtest_filter=*/lanes)
  set_tests_properties(simd.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# The sanitizers check the machine's own width only.
if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL" AND NOT CMAKE_BUILD_TYPE MATCHES "Sanitize|Fuzz|Coverage")
  # From -O2 on, GCC 12 folds `a > b && c != d` to false for vectors of one lane. No release build runs those.
  fedreco_simd_tests(no_simd any -DFEDRECO_LANES=1 -Og)
  fedreco_simd_tests(portable_16_lanes any -DFEDRECO_LANES=16 -Wno-psabi)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    fedreco_simd_tests(avx2 avx2 -mavx2 -mfma -mno-avx512f)
    fedreco_simd_tests(avx512 avx512vl -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  endif()
endif()

# The commands as users run them, with h5py as an independent reader.
function(has_test_modules result python)
  execute_process(COMMAND ${python} -c "import h5py, pytest" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(FEDRECO_PYTHON NAMES python3 VALIDATOR has_test_modules DOC "A Python with h5py and pytest")
set(FEDRECO_UPROOT_PYTHON "" CACHE FILEPATH "A Python that also has uproot and awkward, if FEDRECO_PYTHON has not")

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cli cli/test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" name ${script})
  set(python ${FEDRECO_PYTHON})
  if(FEDRECO_UPROOT_PYTHON AND name MATCHES "^(root_import|package)$")
    set(python ${FEDRECO_UPROOT_PYTHON})
  endif()
  add_test(NAME cli.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli
    COMMAND ${python} -B -m pytest -q -rs -p no:cacheprovider ${script} --fedreco $<TARGET_FILE:fedreco>)
  set_tests_properties(cli.${name} PROPERTIES LABELS "cli;${name}" SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
