#!/bin/bash
# Submits a template with the account, partition and GPUs of site.sh.
# usage: submit.sh [--SBATCH-OPTION[=VALUE]]... import|cpu|gpu|array|scaling ARGUMENT...
set -euo pipefail
FEDRECO_SLURM=$(cd "$(dirname "$0")" && pwd)
export FEDRECO_SLURM
# shellcheck source=slurm/site.sh
source "$FEDRECO_SLURM/site.sh"

options=()
while [[ ${1:-} == -* ]]; do
  options+=("$1")
  shift
done
template=$FEDRECO_SLURM/${1:-}.sbatch
if [[ ! -f $template ]]; then
  echo "usage: submit.sh [--SBATCH-OPTION[=VALUE]]... import|cpu|gpu|array|scaling ARGUMENT..." >&2
  exit 2
fi

site=()
partition=$FEDRECO_CPU_PARTITION
if [[ $1 == gpu ]]; then
  partition=$FEDRECO_GPU_PARTITION
  site+=("--gpus-per-node=$FEDRECO_GPUS_PER_NODE" "--ntasks-per-node=$FEDRECO_GPUS_PER_NODE")
fi
exec sbatch ${FEDRECO_ACCOUNT:+"--account=$FEDRECO_ACCOUNT"} ${partition:+"--partition=$partition"} "${site[@]}" \
  "${options[@]}" "$template" "${@:2}"
