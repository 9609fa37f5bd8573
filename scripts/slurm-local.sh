#!/bin/bash
# Runs a command against a Slurm cluster of two nodes with two cores each, which lives on this machine for that long,
# in a network of its own. It needs root, and exits with 77 where it cannot have such a network.
# usage: slurm-local.sh COMMAND...
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

# Slurm's daemons listen on every interface.
if [[ ${1:-} != --in-own-network ]]; then
  if ((EUID != 0)) || ! unshare -n ip link set lo up 2> /dev/null; then
    echo "slurm-local.sh: this needs root, and the right to make a network namespace" >&2
    exit 77
  fi
  exec unshare -n "$0" --in-own-network "$@"
fi
shift
ip link set lo up
# With only 127.0.0.1, the resolver takes it that there is no IPv4 at all.
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d)
chmod 755 "$state"
daemons=()

wait_until() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}
nodes_are_idle() { [[ $(sinfo --noheader --states=idle --format=%D 2> /dev/null) == 2 ]]; }
queue_is_empty() { [[ -z $(squeue --noheader 2> /dev/null) ]]; }

shut_down() {
  scancel --partition=local 2> /dev/null || true
  wait_until queue_is_empty || true
  kill "${daemons[@]}" 2> /dev/null || true
  wait
  rm -rf "$state"
}

export SLURM_CONF=$state/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=fedreco
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/%n.pid
SlurmdSpoolDir=$state/%n
# PMIx keeps its sockets here, and each node needs its own.
TmpFS=$state/%n
# A requeued job waits until its credentials have expired.
AuthInfo=socket=$state/munge,cred_expire=8
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=node[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[7001-7002] CPUs=2
PartitionName=local Nodes=ALL Default=YES State=UP
END

trap shut_down EXIT
(umask 077 && head -c 256 /dev/urandom > "$state/key")
munged --foreground --force --key-file="$state/key" --socket="$state/munge" --pid-file="$state/munge.pid" \
  --seed-file="$state/munge.seed" 2> "$state/munge.log" &
daemons+=($!)
wait_until test -S "$state/munge"
slurmctld -D -c 2> "$state/controller.log" &
daemons+=($!)
for node in node1 node2; do
  mkdir "$state/$node"
  slurmd -D -N "$node" 2> "$state/$node.log" &
  daemons+=($!)
done
wait_until nodes_are_idle || {
  tail "$state"/*.log >&2
  exit 1
}

export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo HWLOC_COMPONENTS=-gl
"$@"
