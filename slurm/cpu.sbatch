#!/bin/bash
# One job on whole CPU nodes, with one rank per core. It takes the arguments of "fedreco run".
# usage: sbatch [--nodes=N] slurm/cpu.sbatch @files.txt -c conditions.h5 -o reco.h5
# On Lustre, stripe a single output over many targets first, and a folder of outputs over one: see docs/scaling.md.
#   lfs setstripe --stripe-count 32 --stripe-size 1M FOLDER_OF_THE_OUTPUT
#SBATCH --job-name=fedreco
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --mem=0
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

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
ranks_per_node=${SLURM_NTASKS_PER_NODE:-$((SLURM_CPUS_ON_NODE / OMP_NUM_THREADS))}
resumable "${srun[@]}" --ntasks="${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ranks_per_node))}" \
  --cpus-per-task="$OMP_NUM_THREADS" "$FEDRECO" run "$@"
