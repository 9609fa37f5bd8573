#!/bin/bash
# Imports many files into a folder. Each rank takes one file at a time. The arguments are those of "fedreco import".
# usage: sbatch [--ntasks=N] slurm/import.sbatch @daq-files.txt -o raw/
# On Lustre, spread each raw file over a few targets, since several ranks may read it: see docs/scaling.md.
#   mkdir raw && lfs setstripe --stripe-count 4 --stripe-size 1M raw
#SBATCH --job-name=fedreco-import
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=1
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# Slurm runs a copy of this file, so ask it for the path of the original.
submitted=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
: "${FEDRECO_SLURM:=$(dirname "${submitted%%.sbatch*}")}"
# shellcheck source=slurm/common.sh
source "$FEDRECO_SLURM/common.sh"

expect_folder "$@"
resumable "${srun[@]}" "$FEDRECO" import "$@"
