#!/bin/bash
# The line coverage of lib/ under the tests. It fails below 90%.
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/../setup/common.sh"
cd "$FEDRECO_ROOT"

install_packages gcovr
[[ ! -d build-coverage ]] || find build-coverage -name '*.gcda' -delete
scripts/test.sh coverage
gcovr --root . --filter lib/ --gcov-ignore-parse-errors --exclude-throw-branches -j 2 --fail-under-line 90 build-coverage
