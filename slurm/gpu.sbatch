#!/bin/bash
# One job on several GPU nodes, with one rank per GPU. It takes the arguments of "fedreco run".
# usage: slurm/submit.sh [--nodes=N] gpu @files.txt -c conditions.h5 -o reco.h5
# On Lustre, stripe a single output over many targets first, and a folder of outputs over one: see docs/scaling.md.
#   lfs setstripe --stripe-count 32 --stripe-size 1M FOLDER_OF_THE_OUTPUT
#SBATCH --job-name=fedreco-gpu
#SBATCH --nodes=2
#SBATCH --gpus-per-node=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=8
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

# A rank sees all GPUs of its node, and chooses one by its rank number on the node. Its cores read and write:
# docs/scaling.md says how many it needs.
resumable "${srun[@]}" --cpus-per-task="$SLURM_CPUS_PER_TASK" --gpu-bind=none "$FEDRECO_GPU" run "$@"
