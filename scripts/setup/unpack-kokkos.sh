#!/bin/bash
# Unpacks Debian's binary Kokkos or Kokkos Kernels into a private prefix, since Debian 12's own are too old.
# usage: unpack-kokkos.sh kokkos|kernels      The prefix is $FEDRECO_DEPS/<that name>/usr.
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/common.sh"

unpack_kokkos() {
  local triplet library name
  triplet=$(gcc -print-multiarch)
  library=$(newer_apt apt-cache depends libkokkos-dev | awk '/Depends: libkokkos[0-9]/ && !found++ {print $2}')
  unpack_newer "$folder" libkokkos-dev "$library"
  # That Kokkos needs a newer C and C++ runtime; the executables load through this copy.
  unpack_newer "$folder/runtime" {libc6,libstdc++6,libgcc-s1,libgomp1}/sid
  local lib=$folder/usr/lib/$triplet runtime=$folder/runtime/usr/lib/$triplet loader
  loader=$(find "$runtime" -maxdepth 1 -name 'ld-linux*')
  # Its CMake files name two empty archives that the package leaves out, and an absolute include path.
  for name in algorithms simd; do [[ -e $lib/libkokkos$name.a ]] || ar rc "$lib/libkokkos$name.a"; done
  # shellcheck disable=SC2016 # CMake expands the variable
  sed -i 's#"/usr/include/kokkos"#"${_IMPORT_PREFIX}/include/kokkos"#' "$lib/cmake/Kokkos/KokkosTargets.cmake"
  cat >> "$lib/cmake/Kokkos/KokkosConfig.cmake" << END
set_property(TARGET Kokkos::kokkoscore APPEND PROPERTY INTERFACE_LINK_OPTIONS
  "LINKER:--allow-shlib-undefined,--dynamic-linker=$loader,--disable-new-dtags,-rpath,$runtime")
END
}

# Headers only: the packaged library belongs to another build of Kokkos.
unpack_kernels() {
  local headers=$folder/usr/include/trilinos file
  unpack_newer "$folder" libtrilinos-kokkos-kernels-dev/experimental
  sed -i -E '/^#define KOKKOSKERNELS_(INST_|TEST_ETI|ENABLE_(TPL_|SUPERNODAL|HOST_ONLY))/d' "$headers/KokkosKernels_config.h"
  for file in "$headers"/generated_specializations_hpp/*; do : > "$file"; done
  rm -r "${folder:?}/usr/lib"
  mkdir -p "$folder/usr/share/KokkosKernels"
  cat > "$folder/usr/share/KokkosKernels/KokkosKernelsConfig.cmake" << END
if(NOT TARGET Kokkos::kokkoskernels)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  set_target_properties(Kokkos::kokkoskernels PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "$headers" INTERFACE_LINK_LIBRARIES Kokkos::kokkos)
endif()
END
}

[[ ${1:-} == kokkos || ${1:-} == kernels ]] || die "usage: unpack-kokkos.sh kokkos|kernels"
folder=$FEDRECO_DEPS/$1
[[ -e $folder/complete ]] && exit 0
echo "Unpacking Debian's $1 package into $folder"
rm -rf "$folder"
update_newer_suites
"unpack_$1"
touch "$folder/complete"
