#!/bin/bash
# Prepares the headers with which check-sources.py compiles for CUDA and HIP on a machine whose Kokkos has neither:
# copies of Debian's Kokkos headers with those back ends switched on. They compile; they do not link.
# Prints the folder.
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/../setup/common.sh"
folder=$FEDRECO_DEPS/check-headers

# with_backend FOLDER BACKEND SETUP_HEADER DEFINE...
with_backend() {
  local copy=$folder/$1 backend=$2 define
  cp -r "$FEDRECO_DEPS/kokkos/usr/include/kokkos" "$copy"
  for define in "KOKKOS_ENABLE_$backend" "${@:4}"; do
    sed -i "/^#define KOKKOS_ENABLE_OPENMP\$/a #define $define" "$copy/KokkosCore_config.h"
  done
  sed -i "/^#include.*OPENMP/{p;s/OPENMP/$backend/}" "$copy"/KokkosCore_Config_{Declare,Fwd}Backend.hpp
  echo "#include <setup/$3>" >> "$copy/KokkosCore_Config_SetupBackend.hpp"
  sed -i "s@/\* #undef \(DESUL_ATOMICS_ENABLE_$backend\) \*/@#define \1@" "$copy/desul/atomics/Config.hpp"
}

prepare() {
  "$FEDRECO_ROOT/scripts/setup/unpack-kokkos.sh" kokkos
  rm -rf "$folder"
  mkdir -p "$folder/openmp"
  with_backend cuda CUDA Kokkos_Setup_Cuda.hpp KOKKOS_ENABLE_CUDA_CONSTEXPR KOKKOS_ARCH_HOPPER KOKKOS_ARCH_HOPPER90
  with_backend hip HIP Kokkos_Setup_HIP.hpp KOKKOS_ARCH_AMD_GFX90A 'KOKKOS_ARCH_AMD_GPU "gfx90a"'
  update_newer_suites
  unpack_newer "$folder/rocm" libamdhip64-dev/sid
  # Installing clang 19's omp.h would remove that of any other version.
  (cd "$folder/openmp" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download libomp-19-dev &&
    dpkg --fsys-tarfile ./*.deb | tar -x --wildcards --transform 's#.*/##' '*/include/omp.h' && rm ./*.deb)
  touch "$folder/complete"
}

[[ -e $folder/complete ]] || prepare >&2
echo "$folder"
