#!/bin/bash
# Builds fedreco, simulates events, reconstructs them on 2 MPI ranks and prints a summary. The files go to build/demo.
set -euo pipefail
cd "$(dirname "$0")/.."

FEDRECO_TARGET=fedreco scripts/build.sh
mkdir -p build/demo
build/bin/fedreco simulate --events 200 --pileup 50 -o build/demo/raw.h5 --force
scripts/mpirun-local.sh 2 build/bin/fedreco run build/demo/raw.h5 -o build/demo/reco.h5 --force
