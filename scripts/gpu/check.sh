#!/bin/sh
# Checks that a GPU build gives a CPU build's bits, and runs its tests. It prints a table, and exits with 0 if all passed.
# usage: check.sh [OPTION]... GPU_BUILD [LAUNCHER...]
#
#   LAUNCHER       a command that runs the program after it, such as an emulator
#   --quick        fewer events and tests, and neither compute-sanitizer nor benchmarks
#   --cpu BUILD    the CPU build (default: build)
#   --cases DIR    what cases.py wrote earlier, instead of a CPU build
#   --results DIR  for the logs (default: GPU_BUILD/gpu-check)
#
# It is plain sh, since a bundle runs it where there is nothing else.
set -u
scripts=$(dirname "$0")/..
cpu=$scripts/../build quick='' cases='' results=''

die() {
  echo "check.sh: $1" >&2
  exit 2
}

while [ $# -gt 1 ]; do
  case $1 in
    --quick) quick=--quick ;;
    --cpu) cpu=$2 && shift ;;
    --cases) cases=$2 && shift ;;
    --results) results=$2 && shift ;;
    *) break ;;
  esac
  shift
done
case ${1:--} in -*) die "usage: check.sh [--quick] [--cpu BUILD] [--cases DIR] [--results DIR] GPU_BUILD [LAUNCHER...]" ;; esac
bin=$1/bin results=${results:-$1/gpu-check}
shift
fedreco=$bin/fedreco tests=$bin/fedreco_tests
for program in "$fedreco" "$tests"; do
  [ -x "$program" ] || die "$program is missing: build it with scripts/build.sh"
done
work=$results/work
rm -rf "$work" "$results"/*.log
mkdir -p "$work" || exit 2
if [ -z "$cases" ]; then
  [ -x "$cpu/bin/fedreco" ] || die "$cpu/bin/fedreco is missing: build it with scripts/build.sh, or give --cpu"
  case $("$cpu/bin/fedreco" --version) in *Cuda* | *HIP*) die "$cpu is not a CPU build" ;; esac
  cases=$work/cases
  for python in "${FEDRECO_PYTHON:-python3}" /usr/bin/python3; do "$python" -c 'import h5py' 2> /dev/null && break; done
  "$python" "$scripts/gpu/cases.py" $quick "$cpu/bin/fedreco" "$cases" || exit 2
fi
export TEST_TMPDIR="$work/"
failed=0 same='the same data'

row() { printf '%-38s %-8s %5s  %s\n' "$@"; }

# check NAME PATTERN COMMAND...: the last match of the pattern in its output goes into the table.
check() {
  name=$1 pattern=$2
  shift 2
  start=$(date +%s)
  : | "$@" > "$results/$name.log" 2>&1
  code=$?
  seconds=$(($(date +%s) - start))
  if [ $code -eq 0 ]; then
    row "$name" passed $seconds "$(grep -oE "$pattern" "$results/$name.log" | tail -n 1)"
  else
    failed=1
    row "$name" FAILED $seconds "exit code $code; see $results/$name.log"
  fi
}

# same_bits CASE ORDERS LAUNCHER...: runs the case's job once for each order of threads, and compares it with the CPU's.
# The emulator takes that order from PTXSIM_SEED. On a real GPU it differs from run to run anyway.
# shellcheck disable=SC2317  # check calls it.
same_bits() {
  folder=$1 orders=$2
  shift 2
  for order in $orders; do
    PTXSIM_SEED=$order PTXSIM_RACES=1 timeout -s KILL "$limit" "$@" "$fedreco" run "$folder/raw.h5" \
      -c "$folder/conditions.h5" --config "$folder/job.toml" --block-events "$(cat "$folder/block-events")" --streams 3 \
      --allow-builtin --metrics "$work/metrics.json" --force -o "$work/gpu.h5"
    [ $? -eq "$(cat "$folder/exit-code")" ] || return
    "$fedreco" compare "$folder/cpu.h5" "$work/gpu.h5" || return
  done
}

# shellcheck disable=SC2317  # check calls it.
on_two_ranks() {
  PTXSIM_DEVICES=2 && export PTXSIM_DEVICES
  same_bits "$cases/simulated" 4 "$scripts/mpirun-local.sh" 2 "$@" || return
  used=$(grep -oE '\(device [0-9]+\)' "$work/metrics.json" | sort -u | wc -l)
  echo "devices used: $used"
  # A real node may have only one.
  [ "$kind" != emulated ] || [ "$used" -eq 2 ]
}

# survives FAULT WORDS LAUNCHER...: with this fault, the job must fail with those words and leave no output. If the fault
# begins late, the job must keep the blocks that it had done. Without the fault, the same command must give the CPU's bits.
# shellcheck disable=SC2317  # check calls it.
survives() {
  fault=$1 words=$2 folder=$cases/damaged output=$work/$name.h5
  shift 2
  set -- timeout -s KILL "$limit" "$@" "$bin/fedreco_with_faults" run "$folder/raw.h5" -c "$folder/conditions.h5" \
    --config "$folder/job.toml" --block-events 1 --streams 1 --checkpoint-seconds 0 -o "$output"
  # With poisoned buffers every block allocates, so a late fault is met.
  case $fault in memory:*) set -- "$@" --poison-buffers ;; esac
  FEDRECO_GPU_FAULT=$fault "$@" 2> "$work/message"
  code=$?
  cat "$work/message"
  [ "$code" -eq 1 ] && [ ! -e "$output" ] && grep -qE "^fedreco: error: .*$words" "$work/message" || return
  case $fault in *:*) "$fedreco" status "$output" --json | grep -qE '"done": *[1-9]' || return ;; esac
  "$@" && "$fedreco" compare "$folder/cpu.h5" "$output"
}

"$fedreco" --version || exit 1
limit=180
"$@" "$fedreco" run "$cases/damaged/raw.h5" --steps daq -o "$work/probe.h5" > "$results/device.log" 2>&1 ||
  die "$(cat "$results/device.log")"
grep '^Device' "$results/device.log"
case $(cat "$results/device.log") in
  *EMULATED*) kind=emulated limit=7200 ;;
  *'(device '*) kind=real ;;
  *) kind=cpu limit=1800 ;;
esac
row check result secs note

for folder in "$cases"/*; do
  orders='1 2 3'
  [ -z "$quick" ] || [ "${folder##*/}" = simulated ] || orders=1
  check "${folder##*/}" "$same" same_bits "$folder" "$orders" "$@"
done
if [ -x "$scripts/mpirun-local.sh" ]; then
  check two-ranks 'devices used.*' on_two_ranks "$@"
else
  row two-ranks skipped - "a bundle has no MPI"
fi

if [ -x "$bin/fedreco_with_faults" ]; then
  check fault-no-driver "$same" survives no-driver "needs NVIDIA's driver" "$@"
  check fault-old-driver "$same" survives old-driver 'needs a GPU, and finds none' "$@"
  check fault-architecture "$same" survives architecture 'cannot run this build' "$@"
  check fault-full-at-start "$same" survives memory "GPU's memory is full" "$@"
  check fault-full-later "$same" survives memory:1000 "GPU's memory is full" "$@"
  check fault-launch "$same" survives launch:300 'step [a-z_]+: the GPU could not launch fedreco::' "$@"
  check fault-kernel "$same" survives kernel:300 'the GPU failed in the work from fedreco::' "$@"
else
  row faults skipped - "they need a CUDA build's folder"
fi

filter='*'
[ -z "$quick" ] || filter='SteadyState*/teams_of_128:Races*'
# A bundle lacks the fuzz corpus.
[ -d "$scripts/../tests/fuzz/corpus" ] || filter=$filter'-Fuzz.Replays*:Fuzz.*_tables:Fuzz.*/containers'
check tests 'PASSED.*' timeout -s KILL "$limit" "$@" "$tests" --gtest_brief=1 --gtest_filter="$filter"
grep -E 'SKIPPED.*tests?\.' "$results/tests.log"

sanitizer=$(command -v compute-sanitizer || command -v /usr/local/cuda/bin/compute-sanitizer || echo sanitizer/compute-sanitizer)
if [ -z "$quick" ] && [ $kind = real ] && grep -q Cuda "$results/device.log"; then
  # With poisoned buffers each is an allocation of its own, so that memcheck sees its ends.
  for tool in memcheck racecheck synccheck; do
    check $tool 'SUMMARY.*' timeout -s KILL $limit "$@" "$sanitizer" --tool $tool --error-exitcode 1 \
      "$fedreco" run "$cases/damaged-no-crc/raw.h5" --no-crc --keep all --poison-buffers -o "$work/$tool.h5"
  done
  check memcheck-tests 'SUMMARY.*' timeout -s KILL $limit "$@" "$sanitizer" --tool memcheck --error-exitcode 1 \
    "$tests" --gtest_filter='*/teams_of_128*-Reference*:*Cmssw*'
else
  row compute-sanitizer skipped - "it needs a real NVIDIA GPU, and the full form"
fi

if [ -z "$quick" ] && [ $kind != emulated ]; then
  events=16
  [ $kind = cpu ] || events=512
  check simulate 'Simulated.*' "$fedreco" simulate --events $events --pileup 55 -o "$work/timing.h5"
  for steps in pixel vertices all; do
    for block in 128 512; do
      check "bench-$steps-blocks-of-$block" '.*events/s.*' timeout -s KILL $limit "$@" \
        "$fedreco" bench "$work/timing.h5" --steps $steps --block-events $block --seconds 2
    done
  done
  program=$bin/fedreco_benchmark_calorimeters
  [ ! -x "$program" ] || check "${program##*/}" '.+' timeout -s KILL $limit "$@" "$program"
  program=$bin/fedreco_benchmark_data_path
  [ ! -x "$program" ] || check "${program##*/}" 'cores for.*' timeout -s KILL $limit "$@" \
    "$program" "$work/timing.h5" "$work" $((4 * events)) 256 3
else
  row benchmarks skipped - "they need real hardware, and the full form"
fi
[ $failed -ne 0 ] || rm -rf "$work"
exit $failed
