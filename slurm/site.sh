# shellcheck shell=bash
# Everything that depends on the cluster. The templates and submit.sh read it. Environment variables override it.

# Load here the modules that the build needs, such as: module load gcc openmpi hdf5 cuda

[[ ! -x $FEDRECO_SLURM/../../../bin/fedreco || -d $FEDRECO_SLURM/../lib ]] || : "${FEDRECO:=$FEDRECO_SLURM/../../../bin/fedreco}"  # Installed
: "${FEDRECO:=$FEDRECO_SLURM/../build/bin/fedreco}"
: "${FEDRECO_GPU:=$FEDRECO_SLURM/../build-cuda/bin/fedreco}"
: "${FEDRECO_MPI:=pmix}"         # One of the plug-ins that "srun --mpi=list" shows
: "${FEDRECO_PYTHON:=python3}"   # A Python with matplotlib, for the scaling study
: "${FEDRECO_MAX_REQUEUES:=100}"

# For submit.sh. An empty value leaves Slurm's default.
: "${FEDRECO_ACCOUNT:=}"
: "${FEDRECO_CPU_PARTITION:=}"
: "${FEDRECO_GPU_PARTITION:=}"
: "${FEDRECO_GPUS_PER_NODE:=4}"
