#!/bin/bash
# mpirun for ranks on this machine alone, whatever the number of cores and whoever the user.
# usage: mpirun-local.sh RANKS COMMAND...
set -euo pipefail

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_plm=isolated
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_orte_execute_quiet=1 HWLOC_COMPONENTS=-gl

# Open MPI listens on every interface even so. Where it is allowed, give it a network of its own.
for flags in -n -rn; do
  if unshare "$flags" ip link set lo up 2> /dev/null; then
    exec unshare "$flags" sh -c 'ip link set lo up && exec mpirun -n "$@"' sh "$@"
  fi
done
exec mpirun -n "$@"
