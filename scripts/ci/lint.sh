#!/bin/bash
# The linters, and the CUDA and HIP compile checks. All but "format" need a configured build/.
# usage: lint.sh [format|tidy|cuda|hip]...      The default is all four.
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/../setup/common.sh"
cd "$FEDRECO_ROOT"

install_packages git clang-format-14 clang-tidy-22 clang-19 shellcheck flake8 mypy
PATH=$PATH:/usr/local/cuda/bin

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

(($#)) || set -- format tidy cuda hip
for check in "$@"; do
  if [[ $check == format ]]; then
    files '*.cpp' '*.hpp' | xargs -0 clang-format-14 --dry-run --Werror
    # The examples are users' programs, which have only the public header and Kokkos itself.
    files '*.cpp' '*.hpp' ':!examples' | xargs -0 scripts/ci/check-kernels.py
    files '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck -x
    files '*.py' | xargs -0 flake8
    files 'scripts/*.py' | xargs -0 mypy --config-file scripts/pyproject.toml --cache-dir "$FEDRECO_CACHE/mypy"
  else
    [[ $check != cuda ]] || command -v nvcc > /dev/null || die "the CUDA check needs nvcc on the PATH"
    headers=$(scripts/ci/check-headers.sh)
    scripts/ci/check-sources.py "$check" --headers "$headers" --cache "$FEDRECO_CACHE/checks"
  fi
done
