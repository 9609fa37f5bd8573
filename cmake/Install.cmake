# The installation and its package: the program, its Python tools, and one library behind the public header.
set(share share/fedreco)

# The program looks for its tools in the same place in a build folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${share}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/python/fedreco ${PROJECT_BINARY_DIR}/${share}/python/fedreco SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/${share}/scripts SYMBOLIC)

install(DIRECTORY scripts/python/fedreco DESTINATION ${share}/python PATTERN __pycache__ EXCLUDE)
# In an installation the package stands beside its pyproject.toml, not in a folder below it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/pyproject.toml)
file(READ scripts/pyproject.toml pyproject)
string(REGEX REPLACE "package-dir[^\n]*\n" "" pyproject "${pyproject}")
file(WRITE ${PROJECT_BINARY_DIR}/pyproject.toml "${pyproject}")
install(FILES ${PROJECT_BINARY_DIR}/pyproject.toml DESTINATION ${share}/python)
install(PROGRAMS scripts/install-python.sh scripts/mpirun-local.sh scripts/scaling.py DESTINATION ${share}/scripts)
install(FILES scripts/setup/common.sh DESTINATION ${share}/scripts/setup)
install(DIRECTORY examples slurm docs DESTINATION ${share} USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${share})
install(FILES data/job.toml DESTINATION ${share}/data)
install(DIRECTORY lib/api/include/fedreco DESTINATION include)

# A Kokkos from unpack-kokkos.sh is on no other machine, so it goes along, with the C runtime that it needs.
get_target_property(kokkos_link_options Kokkos::kokkoscore INTERFACE_LINK_OPTIONS)
if(kokkos_link_options MATCHES "--dynamic-linker=([^,]+)")
  set(loader_source ${CMAKE_MATCH_1})
  set(runtime lib/fedreco/runtime)
  cmake_path(GET loader_source FILENAME loader)
  cmake_path(GET loader_source PARENT_PATH runtime_source)
  file(GLOB libraries ${runtime_source}/*.so* ${Kokkos_DIR}/../../libkokkos*.so*)
  install(PROGRAMS ${libraries} DESTINATION ${runtime})
  file(GLOB_RECURSE notices ${Kokkos_DIR}/../../../../../copyright)
  foreach(notice IN LISTS notices)
    string(REGEX REPLACE ".*/([^/]+)/copyright$" "\\1" package ${notice})
    install(FILES ${notice} DESTINATION ${runtime}/licences RENAME ${package})
  endforeach()
  configure_file(cmake/launcher.sh.in launcher.sh @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/launcher.sh DESTINATION bin RENAME fedreco)
  install(TARGETS fedreco DESTINATION lib/fedreco)
else()
  set_target_properties(fedreco PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS fedreco DESTINATION bin)
endif()

add_library(fedreco_library STATIC)
get_target_property(parts fedreco_api FEDRECO_REACHABLE)
list(TRANSFORM parts REPLACE / _)
foreach(part IN LISTS parts)
  target_sources(fedreco_library PRIVATE $<TARGET_OBJECTS:fedreco_${part}>
    $<$<TARGET_EXISTS:fedreco_${part}_kernels>:$<TARGET_OBJECTS:fedreco_${part}_kernels>>)
  add_dependencies(fedreco_library fedreco_${part})
endforeach()
set_target_properties(fedreco_library PROPERTIES OUTPUT_NAME fedreco EXPORT_NAME fedreco LINKER_LANGUAGE CXX)
target_compile_features(fedreco_library INTERFACE cxx_std_20)
target_link_libraries(fedreco_library PRIVATE $<INSTALL_INTERFACE:fedreco::kokkos> HDF5::HDF5 MPI::MPI_CXX ZLIB::ZLIB
  fmt::fmt pugixml::pugixml tomlplusplus::tomlplusplus Threads::Threads)
install(TARGETS fedreco_library EXPORT fedreco DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT fedreco NAMESPACE fedreco:: FILE fedrecoTargets.cmake DESTINATION lib/cmake/fedreco)

include(CMakePackageConfigHelpers)
configure_file(cmake/fedrecoConfig.cmake.in fedrecoConfig.cmake @ONLY)
write_basic_package_version_file(fedrecoConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/fedrecoConfig.cmake ${PROJECT_BINARY_DIR}/fedrecoConfigVersion.cmake
  DESTINATION lib/cmake/fedreco)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME fedreco-${PROJECT_VERSION}-${FEDRECO_ARCH})
string(REGEX REPLACE "-$" "" CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_FILE_NAME})
include(CPack)
