#!/bin/bash
# Makes a private Python with uproot, awkward, h5py and matplotlib, where fedreco looks if the PATH has none with them.
# It uses micromamba if that is installed, and pip otherwise. Prints the interpreter.
set -euo pipefail
# shellcheck source=scripts/setup/common.sh
source "$(dirname "$0")/setup/common.sh"

folder=$FEDRECO_DEPS/python
modules=(uproot awkward h5py pytest pip setuptools)

make_environment() {
  echo "Installing uproot, awkward, h5py and matplotlib into $folder"
  rm -rf "$folder"
  if command -v micromamba > /dev/null; then
    micromamba create -q -y -p "$folder" -c conda-forge --override-channels python=3.11 matplotlib-base "${modules[@]}"
  else
    install_packages python3-venv
    python3 -m venv "$folder"
    "$folder/bin/pip" install -q --retries 1 matplotlib wheel "${modules[@]}" ||
      die "pip could not install them. Behind a firewall, install micromamba or use your site's Python modules"
  fi
  touch "$folder/complete"
}

[[ -e $folder/complete ]] || make_environment >&2
echo "$folder/bin/python3"
