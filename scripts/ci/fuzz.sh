#!/bin/bash
# Fuzzes the parsers with libFuzzer, one target after another. Inputs and findings are kept in build-fuzz.
# usage: fuzz.sh SECONDS [TARGET]...      The default is every folder of tests/fuzz/corpus.
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/../setup/common.sh"
cd "$FEDRECO_ROOT"

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || die "usage: fuzz.sh SECONDS [TARGET]..."
seconds=$1
shift
(($#)) || set -- tests/fuzz/corpus/*
install_packages clang-19 libclang-rt-19-dev llvm-19

# Installing clang 19's OpenMP would remove that of any other version.
openmp=$FEDRECO_DEPS/clang-openmp
if [[ ! -e $openmp/libomp.so ]]; then
  mkdir -p "$openmp"
  (cd "$openmp" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download libomp-19-dev libomp5-19 &&
    for deb in ./*.deb; do dpkg -x "$deb" files; done &&
    find files -type f \( -name omp.h -o -name libomp.so.5 \) -exec cp {} . \; &&
    rm -r files ./*.deb && ln -s libomp.so.5 libomp.so)
fi
FEDRECO_TARGET=fedreco_fuzzer CXX=clang++-19 CC=clang-19 CPLUS_INCLUDE_PATH=$openmp C_INCLUDE_PATH=$openmp \
  LIBRARY_PATH=$openmp scripts/build.sh fuzz "-DCMAKE_BUILD_RPATH=$openmp"

for target in "${@##*/}"; do
  inputs=build-fuzz/corpus/$target
  mkdir -p "$inputs" build-fuzz/findings
  FEDRECO_FUZZ_TARGET=$target FEDRECO_FUZZ_SEEDS=$inputs UBSAN_OPTIONS=print_stacktrace=1 build-fuzz/bin/fedreco_fuzzer \
    -max_total_time="$seconds" -timeout=30 -rss_limit_mb=2048 -malloc_limit_mb=512 \
    -max_len=16384 -len_control=0 -detect_leaks=0 -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="build-fuzz/findings/$target-" "$inputs" "tests/fuzz/corpus/$target"
done
