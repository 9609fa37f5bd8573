find_package(GTest REQUIRED)
include(GoogleTest)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH beside_checkout)

add_library(fedreco_test_support INTERFACE)
target_include_directories(fedreco_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(fedreco_test_support INTERFACE FEDRECO_DEFAULT_TEST_DATA="${beside_checkout}/shared/data")
target_link_libraries(fedreco_test_support INTERFACE fedreco_commands GTest::gtest)

fedreco_profile(test LINK GTest::gtest nlohmann_json::nlohmann_json HEADERS <gtest/gtest.h> <nlohmann/json.hpp>
  OPTIONS ${FEDRECO_LIGHT_OPTIMISATION})
fedreco_profile(kernel_test LINK GTest::gtest fedreco_kokkos HEADERS <gtest/gtest.h> <Kokkos_Core.hpp>
  OPTIONS $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${FEDRECO_ON_GPU}>>>:-O1>)

add_executable(fedreco_tests)

function(fedreco_test_objects name profile)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC fedreco_test_support)
  fedreco_use_profile(${name} ${profile})
endfunction()

# fedreco_tests(NAME [SOURCES file...] [KERNELS file...] [LANES file...]) adds a folder's files to the test program.
# The three lists mean what they do in fedreco_library.
function(fedreco_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;KERNELS;LANES")
  if(arg_SOURCES)
    fedreco_test_objects(${name}_tests test ${arg_SOURCES})
    target_link_libraries(fedreco_tests PRIVATE ${name}_tests)
  endif()
  fedreco_mark_kernels(${arg_KERNELS})
  if(NOT FEDRECO_ON_GPU)
    list(APPEND arg_KERNELS ${arg_LANES})
  endif()
  if(arg_KERNELS)
    fedreco_test_objects(${name}_kernel_tests kernel_test ${arg_KERNELS})
    target_link_libraries(fedreco_tests PRIVATE ${name}_kernel_tests)
  endif()
endfunction()

fedreco_tests(main SOURCES support/main.cpp)
foreach(folder api calo core daq driver ecal fit fuzz hcal io pixel sim tracking)
  add_subdirectory(${folder})
endforeach()

fedreco_test_objects(dump_payloads test support/dump_payloads.cpp)
add_executable(fedreco_dump_payloads)
target_link_libraries(fedreco_dump_payloads PRIVATE dump_payloads)

if(CUDA IN_LIST Kokkos_DEVICES)
  add_executable(fedreco_with_faults support/gpu_faults.cpp)
  target_link_libraries(fedreco_with_faults PRIVATE fedreco_app CUDA::toolkit)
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
  file(GLOB copies CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/*/lanes/*.cpp)
  add_executable(${program} ${copies} pixel/digi_source_lanes.cpp ${PROJECT_SOURCE_DIR}/lib/calo/share.cpp)
  target_compile_options(${program} PRIVATE -DFEDRECO_ROLLED_LOOPS -O2 ${ARGN})  # Quicker to build.
  target_precompile_headers(${program} PRIVATE <Kokkos_Core.hpp>)
  target_link_libraries(${program} PRIVATE main_tests fedreco_kokkos)
  foreach(detector pixel tracking ecal hcal calo)
    target_link_libraries(${program} PRIVATE $<TARGET_NAME_IF_EXISTS:${detector}_tests>
                                             $<TARGET_NAME_IF_EXISTS:${detector}_kernel_tests>)
  endforeach()
  add_test(NAME simd.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/if-cpu-has.sh ${cpu_flag} $<TARGET_FILE:${program}> --gtest_filter=*/lanes)
  set_tests_properties(simd.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS slow)
endfunction()

# The sanitizers check the machine's own width only.
if(NOT FEDRECO_ON_GPU AND NOT CMAKE_BUILD_TYPE MATCHES "Sanitize|Fuzz|Coverage")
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

set(quick builtin_tables compare_inspect conddb conddb_refusals conddb_values conditions frd_input import_export
          interface layering pick reference released_files run run1 run1_reference)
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
  if(NOT name IN_LIST quick)
    set_property(TEST cli.${name} APPEND PROPERTY LABELS slow)
  endif()
endforeach()
