#!/bin/bash
# Packs a build with its libraries, inputs and CPU results, for a GPU machine that has only a driver.
# usage: gpu-bundle.sh BUILD_FOLDER BUNDLE.tar.gz
# There: tar xf BUNDLE.tar.gz && gpu-check/run
#
# FEDRECO_CPU_BUILD  the CPU build whose results are stored (default: build)
# FEDRECO_TEST_DATA  the reference data, packed if the folder exists (default: ../shared/data)
# FEDRECO_SANITIZER  a compute-sanitizer folder to pack, for a machine without one (default: the CUDA toolkit's)
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/setup/common.sh"

(($# == 2)) || die "usage: gpu-bundle.sh BUILD_FOLDER BUNDLE.tar.gz"
build=$1 archive=$2 limit_mib=60
cpu_fedreco=${FEDRECO_CPU_BUILD:-$FEDRECO_ROOT/build}/bin/fedreco
reference=${FEDRECO_TEST_DATA:-$FEDRECO_ROOT/../shared/data}
sanitizer=${FEDRECO_SANITIZER:-${CUDA_HOME:-/usr/local/cuda}/compute-sanitizer}
for program in "$build"/bin/fedreco{,_tests} "$cpu_fedreco"; do
  [[ -x $program ]] || die "$program is missing: build it with scripts/build.sh"
done
install_packages patchelf busybox-static xz-utils python3-h5py

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/gpu-check
mkdir -p "$bundle"/{bin,lib,inputs,tools}

# The program, with every library but the driver's. Paths are relative to the bundle, from which the checks run.
pack_program() {
  local copy=$bundle/bin/${1##*/} loader library
  loader=$(patchelf --print-interpreter "$1")
  cp -L "$loader" "$bundle/lib/loader"
  # The driver and the sanitizer ask for these parts of the C library, which must match the loader.
  cp -L "$(dirname "$(realpath "$loader")")"/lib{dl.so.2,pthread.so.0,rt.so.1,util.so.1} "$bundle/lib"
  while read -r library; do
    cp -L "$library" "$bundle/lib"
    # A library's own search path would hide the program's.
    [[ -z $(patchelf --print-rpath "$library") ]] || patchelf --remove-rpath "$bundle/lib/${library##*/}"
  done < <(LD_TRACE_LOADED_OBJECTS=1 "$1" | awk '$1 !~ /^\/|^libcuda\.so/ && $3 ~ /^\// {print $3}')
  strip -o "$copy" "$1"
  patchelf --set-interpreter lib/loader "$copy"
  patchelf --force-rpath --set-rpath lib "$copy"
}

shopt -s nullglob
for program in "$build"/bin/fedreco{,_tests,_benchmark*}; do pack_program "$program"; done
cp "$(command -v busybox)" "$bundle/tools"
for tool in cat date dirname grep mkdir rm sh tail tar timeout; do ln -s busybox "$bundle/tools/$tool"; done
cp "$FEDRECO_ROOT/scripts/gpu/check.sh" "$bundle"
cp "$FEDRECO_ROOT/scripts/gpu/bundle-run.sh" "$bundle/run"
if [[ -x $sanitizer/compute-sanitizer ]]; then
  mkdir "$bundle/sanitizer"
  find "$sanitizer" -maxdepth 1 -type f -exec cp {} "$bundle/sanitizer" \;
else
  echo "No compute-sanitizer in $sanitizer: the GPU machine must have its own"
fi
if [[ -d $reference ]]; then
  mkdir "$bundle/inputs/reference"
  cp -r --no-preserve=mode "$reference"/{pixel,geometry,ecal,hcal,real,run1} "$bundle/inputs/reference"
  # No test in a bundle reads these large files.
  rm -f "$bundle"/inputs/reference/{real/*/*.root,hcal/run1_*}
else
  echo "No reference data in $reference: those tests will be skipped"
fi

FEDRECO_TEST_DATA=$reference /usr/bin/python3 "$FEDRECO_ROOT/scripts/gpu/cases.py" --quick "$cpu_fedreco" \
  "$bundle/inputs/cases"

# The programs share their kernels, and some cases their events. xz stores these once, and busybox unpacks them.
tar -C "$bundle" --remove-files -c bin lib inputs | xz --lzma2=preset=2,dict=64MiB > "$bundle/contents.tar.xz"
tar -C "$work" -czf "$work/bundle.tar.gz" gpu-check
size_mib=$((($(stat -c %s "$work/bundle.tar.gz") >> 20) + 1))
((size_mib < limit_mib)) || die "the bundle has $size_mib MiB, over the limit of $limit_mib"
mv "$work/bundle.tar.gz" "$archive"
echo "Wrote $archive: $size_mib MiB"
