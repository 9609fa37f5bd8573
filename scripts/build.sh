#!/bin/bash
# Installs what is missing, then configures and builds.
# usage: build.sh [PRESET] [CMAKE OPTION]...      The default preset is "release", which builds in build/.
# FEDRECO_TARGET names the targets to build instead of all.
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/setup/common.sh"

preset=release
if [[ ${1:--} != -* ]]; then
  preset=$1
  shift
fi

install_packages g++ cmake ninja-build pkg-config debian-archive-keyring openmpi-bin libopenmpi-dev libhdf5-dev \
  zlib1g-dev libfmt-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libpugixml-dev iproute2 \
  libsqlite3-dev libssl-dev libgtest-dev libeigen3-dev python3-h5py python3-matplotlib python3-pytest

# site_has PACKAGE [CMAKE OPTION]...: whether CMake finds the site's own Kokkos or KokkosKernels, new enough.
site_has() {
  local probe status=0
  probe=$(mktemp -d)
  cat > "$probe/CMakeLists.txt" << END
cmake_minimum_required(VERSION 3.25)
project(probe CXX)
find_package($1 REQUIRED)
if($1_VERSION AND $1_VERSION VERSION_LESS 4.7)
  message(FATAL_ERROR "too old")
endif()
END
  cmake -S "$probe" -B "$probe/build" -G Ninja "${@:2}" > /dev/null 2>&1 || status=$?
  rm -rf "$probe"
  return $status
}

options=()
if ! site_has Kokkos "$@"; then
  [[ -z ${Kokkos_ROOT:-} ]] || die "Kokkos_ROOT is $Kokkos_ROOT, where CMake finds no usable Kokkos 4.7 or later"
  "$FEDRECO_ROOT/scripts/setup/unpack-kokkos.sh" kokkos
  options+=("-DKokkos_ROOT=$FEDRECO_DEPS/kokkos/usr")
fi
if ! site_has KokkosKernels "${options[@]}" "$@"; then
  "$FEDRECO_ROOT/scripts/setup/unpack-kokkos.sh" kernels
  options+=("-DKokkosKernels_ROOT=$FEDRECO_DEPS/kernels/usr")
fi

cd "$FEDRECO_ROOT"
cmake --preset "$preset" --log-level=WARNING --no-warn-unused-cli "${options[@]}" "$@" > /dev/null
read -ra targets <<< "${FEDRECO_TARGET:-all}"
cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${targets[@]}"
