#!/bin/bash
# Builds fedreco and runs its tests.
# usage: test.sh [PRESET] [CMAKE OPTION]...
set -euo pipefail
cd "$(dirname "$0")/.."

# Without it the tests of ROOT files and of the Python package are skipped.
python=$(scripts/install-python.sh) || python=
scripts/build.sh "$@" "-DFEDRECO_UPROOT_PYTHON=$python"
preset=release
[[ ${1:--} == -* ]] || preset=$1
ctest --preset "$preset" --parallel "${CTEST_PARALLEL_LEVEL:-2}"
