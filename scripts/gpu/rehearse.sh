#!/bin/bash
# Bundles a CPU build and runs the bundle in an empty root with no network, as on a bare GPU machine.
# usage: rehearse.sh BUILD_FOLDER
set -euo pipefail

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
"$(dirname "$0")/../gpu-bundle.sh" "${1:?usage: rehearse.sh BUILD_FOLDER}" "$root/bundle.tar.gz"
tar -C "$root" -xf "$root/bundle.tar.gz"
isolate=(--net)
((EUID == 0)) || isolate+=(--map-root-user)
env -i "$(command -v unshare)" "${isolate[@]}" --root "$root" /gpu-check/tools/busybox sh /gpu-check/run || {
  tail -n 30 "$root"/gpu-check/results/*.log
  exit 1
}
