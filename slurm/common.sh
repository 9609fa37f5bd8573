# shellcheck shell=bash
# Shared by the templates: loads the site's settings, and requeues a job after the time-limit signal.

signalled=
cancelled=
step=
trap 'signalled=yes; [[ -z $step ]] || kill -USR1 "$step" 2> /dev/null || true' USR1
# Slurm sends SIGTERM to the ranks too. A cancelled job must not be requeued, and Slurm itself requeues a preempted one.
trap 'cancelled=yes' TERM

# shellcheck source=slurm/site.sh
source "$FEDRECO_SLURM/site.sh"

# The ranks exit together, and killing them would hide their exit codes. If one rank crashes, --wait ends the others.
# shellcheck disable=SC2034 # the templates use it
srun=(srun "--mpi=$FEDRECO_MPI" --kill-on-bad-exit=0 --wait=30)

refuse() {
  echo "${SLURM_JOB_NAME:-fedreco}: $1" >&2
  exit 2
}

# expect_folder ARGUMENT...: requires -o FOLDER/, because tasks can share the work only with one output per input.
expect_folder() {
  local argument output='' previous=''
  for argument in "$@"; do
    if [[ $previous == -o || $previous == --output || $argument == --output=* ]]; then output=$argument; fi
    previous=$argument
  done
  [[ $output == */ ]] || refuse "the tasks need a folder to share: give -o FOLDER/"
}

# resumable COMMAND...: runs the command, passes SIGUSR1 on to it, and requeues the job if it exits with 75.
resumable() {
  local status=75 killed_by_usr1=138
  if [[ -z $signalled ]]; then
    "$@" &
    step=$!
    # A signal interrupts `wait` while the command is still running, so wait again.
    while kill -0 "$step" 2> /dev/null; do wait "$step" || true; done
    status=0
    wait "$step" || status=$?
  fi
  # The signal came before the command could catch it.
  if [[ -n $signalled ]] && ((status == killed_by_usr1)); then status=75; fi
  if ((status != 75)) || [[ -n $cancelled ]]; then return "$status"; fi

  if ((${SLURM_RESTART_COUNT:-0} >= FEDRECO_MAX_REQUEUES)); then
    echo "Not requeued: FEDRECO_MAX_REQUEUES is reached. Submit the job again to resume it." >&2
    return 75
  fi
  echo "Requeueing"
  # Name the task explicitly, because the job id of an array's last task is that of the whole array.
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
  return 75
}
