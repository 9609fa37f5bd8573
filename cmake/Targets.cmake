# fedreco_library([LIGHT] [SOURCES file...] [KERNELS file...] [LANES file...] [USES folder...] [PRIVATE target...])
# Makes the current folder of lib/ a library: lib/io/text becomes fedreco_io_text.
#   SOURCES  Host code that does not see Kokkos. With LIGHT it is optimised only lightly.
#   KERNELS  Files that see Kokkos. Only these go through a GPU compiler.
#   LANES    The CPU's schedule. It sees Kokkos too, and a GPU build leaves it out.
#   USES     The folders whose headers it may include, besides those that they use.
function(fedreco_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg LIGHT "" "SOURCES;KERNELS;LANES;USES;PRIVATE")
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/lib OUTPUT_VARIABLE folder)
  string(MAKE_C_IDENTIFIER fedreco_${folder} target)
  add_library(${target} STATIC ${arg_SOURCES})
  target_link_libraries(${target} PUBLIC fedreco_flags PRIVATE ${arg_PRIVATE})
  if(arg_LIGHT)
    fedreco_use_profile(${target} light)
  else()
    fedreco_use_profile(${target} host)
  endif()

  set(reachable ${folder})
  foreach(used IN LISTS arg_USES)
    string(MAKE_C_IDENTIFIER fedreco_${used} used)
    target_link_libraries(${target} PUBLIC ${used})
    get_target_property(through ${used} FEDRECO_REACHABLE)
    list(APPEND reachable ${through})
  endforeach()
  list(REMOVE_DUPLICATES reachable)
  set_target_properties(${target} PROPERTIES FEDRECO_REACHABLE "${reachable}")
  fedreco_check_layering(${CMAKE_CURRENT_SOURCE_DIR} "${reachable}")

  if(arg_KERNELS)
    fedreco_mark_kernels(${arg_KERNELS})
    if(NOT FEDRECO_ON_GPU)
      list(APPEND arg_KERNELS ${arg_LANES})
    endif()
    add_library(${target}_kernels OBJECT ${arg_KERNELS})
    fedreco_use_profile(${target}_kernels kokkos)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_kernels>)
    target_link_libraries(${target} INTERFACE $<LINK_ONLY:Kokkos::kokkos> $<LINK_ONLY:Kokkos::kokkoskernels>)
  endif()
endfunction()

# The CUDA and HIP compile checks find their files by this definition.
function(fedreco_mark_kernels)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_DEFINITIONS FEDRECO_KERNEL_FILE)
endfunction()
