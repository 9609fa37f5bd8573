#!/bin/bash
# Measures strong and weak scaling within one allocation. It takes the arguments of scripts/scaling.py.
# usage: sbatch [--nodes=N] slurm/scaling.sbatch raw.h5 --ranks 1,2,4,8 -o study [-- ARGUMENTS OF RUN]
#SBATCH --job-name=fedreco-scaling
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=2:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# Slurm runs a copy of this file, so ask it for the path of the original.
submitted=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
: "${FEDRECO_SLURM:=$(dirname "${submitted%%.sbatch*}")}"
# shellcheck source=slurm/common.sh
source "$FEDRECO_SLURM/common.sh"

resumable "$FEDRECO_PYTHON" "$FEDRECO_SLURM/../scripts/scaling.py" --slurm --mpi "$FEDRECO_MPI" --fedreco "$FEDRECO" "$@"
