#!/bin/bash
# A campaign as a job array: each task takes a shard of the inputs, and each input gets an output in the folder.
# usage: sbatch [--array=0-99] [--cpus-per-task=N] slurm/array.sbatch @files.txt -c conditions.h5 -o reco/
# On Lustre, one target for each output is enough, since one task writes it: see docs/scaling.md.
#   mkdir reco && lfs setstripe --stripe-count 1 reco
#SBATCH --job-name=fedreco-array
#SBATCH --array=0-3
#SBATCH --ntasks=1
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

if [[ -n ${FEDRECO_SHARDS:-} ]]; then
  shard=$SLURM_ARRAY_TASK_ID/$FEDRECO_SHARDS
elif ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 == SLURM_ARRAY_TASK_COUNT)); then
  shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))/$SLURM_ARRAY_TASK_COUNT
else
  refuse "this array has gaps: set FEDRECO_SHARDS to the number of shards. Each task id is then a shard number"
fi

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
resumable "${srun[@]}" --cpus-per-task="$OMP_NUM_THREADS" "$FEDRECO" run --shard "$shard" "$@"
