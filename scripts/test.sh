#!/bin/bash
# Builds fedreco and runs its tests.
# usage: test.sh [PRESET] [CMAKE OPTION]...     All tests. The default preset is "release".
#        test.sh quick                          The tests to run after each edit, on the release build.
set -euo pipefail
cd "$(dirname "$0")/.."

preset=release
[[ ${1:--} == -* ]] || preset=$1
if [[ $preset == quick ]]; then
  FEDRECO_TARGET="fedreco fedreco_tests" scripts/build.sh release "${@:2}"
else
  # Without this Python, the tests of ROOT files and of the Python package are skipped.
  python=$(scripts/install-python.sh) || python=
  scripts/build.sh "$@" "-DFEDRECO_UPROOT_PYTHON=$python"
fi
ctest --preset "$preset" --parallel "${CTEST_PARALLEL_LEVEL:-2}"
