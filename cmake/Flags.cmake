# How the project's files are compiled.

# The compiler may not fuse a multiplication and an addition by itself, so that every compiler and back end rounds
# alike. Code that wants a fused multiply-add writes fma.
add_library(fedreco_flags INTERFACE)
target_include_directories(fedreco_flags INTERFACE ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(fedreco_flags INTERFACE -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)
if(FEDRECO_ARCH)
  target_compile_options(fedreco_flags INTERFACE -march=${FEDRECO_ARCH})
endif()
if(FEDRECO_WERROR)
  target_compile_options(fedreco_flags INTERFACE -Werror)
endif()
# With bounds checks, a View's constructor passes the unfinished View to a function that uses only its type. GCC then
# warns wrongly that the View is read before it has a value. The release build keeps this warning.
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  target_compile_options(fedreco_flags INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()

add_library(fedreco_kokkos INTERFACE)
target_link_libraries(fedreco_kokkos INTERFACE fedreco_flags Kokkos::kokkos Kokkos::kokkoskernels)
if(CUDA IN_LIST Kokkos_DEVICES)
  target_compile_options(fedreco_kokkos INTERFACE --expt-relaxed-constexpr --fmad=false)
  # Lets programs load where there is no CUDA driver: see lib/core/runtime/cuda_driver.cpp.
  target_link_options(fedreco_flags INTERFACE LINKER:--as-needed)
endif()

set(FEDRECO_ON_GPU OFF)
if(Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  set(FEDRECO_ON_GPU ON)
endif()

# fedreco_profile(NAME [LINK target...] [OPTIONS option...] [HEADERS header...])
# A profile is a set of flags and a precompiled header. GCC can reuse that header only with the same flags.
function(fedreco_profile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;OPTIONS;HEADERS")
  add_library(fedreco_${name}_profile INTERFACE)
  target_link_libraries(fedreco_${name}_profile INTERFACE fedreco_flags fmt::fmt ${arg_LINK})
  target_compile_options(fedreco_${name}_profile INTERFACE ${arg_OPTIONS})
  if(FEDRECO_ON_GPU AND fedreco_kokkos IN_LIST arg_LINK)
    return()  # GPU compilers have no precompiled headers.
  endif()
  set(empty ${PROJECT_BINARY_DIR}/empty.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(fedreco_${name}_header OBJECT EXCLUDE_FROM_ALL ${empty})
  target_link_libraries(fedreco_${name}_header PRIVATE fedreco_${name}_profile)
  target_precompile_headers(fedreco_${name}_header PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional> <map>
    <memory> <mutex> <optional> <random> <ranges> <set> <span> <string> <vector> <fmt/format.h> ${arg_HEADERS})
endfunction()

# Host files are compiled in batches, so that the templates which they share are instantiated once per batch. Two files
# of a target therefore may not use the same name in their unnamed namespaces. Kernels are compiled one by one, so that
# their speed does not depend on their neighbours.
function(fedreco_use_profile target profile)
  if(NOT profile MATCHES "kokkos|kernel")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  endif()
  target_link_libraries(${target} PRIVATE fedreco_${profile}_profile)
  if(TARGET fedreco_${profile}_header)
    target_precompile_headers(${target} REUSE_FROM fedreco_${profile}_header)
  endif()
endfunction()

# Full optimisation would double the build time of code in which a job spends almost no time.
set(FEDRECO_LIGHT_OPTIMISATION $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitize>:-O0>)

fedreco_profile(kokkos LINK fedreco_kokkos HEADERS <Kokkos_Core.hpp>)
fedreco_profile(host LINK nlohmann_json::nlohmann_json HEADERS <nlohmann/json.hpp>)
fedreco_profile(light LINK nlohmann_json::nlohmann_json HEADERS <nlohmann/json.hpp> OPTIONS ${FEDRECO_LIGHT_OPTIMISATION})
