#!/bin/sh
# The "run" of a bundle that gpu-bundle.sh made. It needs nothing outside the bundle but the GPU's driver.
case $0 in */*) cd "${0%/*}" || exit 1 ;; esac
export PATH="$PWD/tools${PATH:+:$PATH}" FEDRECO_TEST_DATA=inputs/reference
tar -xJof contents.tar.xz || exit 1
exec sh ./check.sh --cases inputs/cases --results results "$@" .
