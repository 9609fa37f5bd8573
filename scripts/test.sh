#!/bin/bash
# Builds fedreco and runs its tests.
# usage: test.sh [PRESET] [CMAKE OPTION]...
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh "$@"
preset=release
[[ ${1:--} == -* ]] || preset=$1
ctest --preset "$preset" --parallel "${CTEST_PARALLEL_LEVEL:-2}"
