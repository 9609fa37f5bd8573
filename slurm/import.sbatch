#!/bin/bash
# Imports many files into a folder, each on one of the ranks. It takes the arguments of "fedreco import".
# usage: sbatch [--ntasks=N] slurm/import.sbatch @daq-files.txt -o raw/
#SBATCH --job-name=fedreco-import
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=1
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# Slurm runs a copy of this file, and knows where the original is.
submitted=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
: "${FEDRECO_SLURM:=$(dirname "${submitted%%.sbatch*}")}"
# shellcheck source=slurm/common.sh
source "$FEDRECO_SLURM/common.sh"

expect_folder "$@"
resumable "${srun[@]}" "$FEDRECO" import "$@"
