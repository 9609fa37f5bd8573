set(FEDRECO_REQUIRE_BACKEND "" CACHE STRING "A Kokkos back end that the build must have, such as CUDA")

# Asking find_package for 4.7 would turn down Kokkos 5.
find_package(Kokkos REQUIRED)
if(Kokkos_VERSION VERSION_LESS 4.7)
  message(FATAL_ERROR "Kokkos ${Kokkos_VERSION} in ${Kokkos_DIR} is too old: fedreco needs 4.7 or later")
endif()
if(FEDRECO_REQUIRE_BACKEND AND NOT FEDRECO_REQUIRE_BACKEND IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no ${FEDRECO_REQUIRE_BACKEND} back end: point Kokkos_ROOT at one that has")
endif()
message(STATUS "Kokkos ${Kokkos_VERSION} (${Kokkos_DEVICES}) in ${Kokkos_DIR}")
find_package(KokkosKernels REQUIRED)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
# A serial and a parallel build both work, because fedreco never uses HDF5's MPI-IO.
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 3.31 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(pugixml REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
