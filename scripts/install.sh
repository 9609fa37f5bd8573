#!/bin/bash
# Builds fedreco for this machine and installs it. The checkout may then be deleted.
# usage: install.sh PREFIX [CMAKE OPTION]...
set -euo pipefail

prefix=$(realpath -m "${1:?usage: install.sh PREFIX [CMAKE OPTION]...}")
cd "$(dirname "$0")/.."
FEDRECO_TARGET="fedreco fedreco_library" scripts/build.sh "${@:2}"
cmake --install build --prefix "$prefix" > /dev/null
echo "Installed $prefix/bin/fedreco"
