#!/bin/sh
# The "run" of a bundle that gpu-bundle.sh made: tests, a comparison with CPU results, compute-sanitizer and the
# benchmarks. It prints a table, leaves the logs in results/, and exits with 0 if all passed. It needs nothing outside
# the bundle but the GPU's driver, and on a GPU its time limits add up to less than 8 minutes.
set -u
case $0 in */*) cd "${0%/*}" || exit 1 ;; esac
tool() { bin/busybox "$@"; }
tool rm -rf results
tool mkdir results || exit 1
export FEDRECO_TEST_DATA=inputs/reference TEST_TMPDIR=results/
failed=0

row() { printf '%-24s %-8s %5s  %s\n' "$@"; }

# check NAME SECONDS PATTERN COMMAND...: the last line of its output that matches the pattern goes into the table.
check() {
  name=$1 limit=$2 pattern=$3
  shift 3
  # A CPU is slow at playing teams, and only rehearses.
  [ -n "$on_gpu" ] || limit=$((10 * limit))
  start=$(tool date +%s)
  tool timeout -s KILL "$limit" "$@" > "results/$name.log" 2>&1
  code=$?
  seconds=$(($(tool date +%s) - start))
  if [ $code -eq 0 ]; then
    row "$name" passed $seconds "$(tool grep -E "$pattern" "results/$name.log" | tool tail -n 1)"
  else
    failed=1
    row "$name" FAILED $seconds "exit code $code (limit $limit s); see results/$name.log"
  fi
}

sanitize() {
  if [ -z "$on_gpu" ]; then
    row "$1" skipped - "this is a CPU build"
  else
    name=$1 limit=$2
    shift 2
    check "$name" "$limit" SUMMARY "$sanitizer" --tool "$name" --error-exitcode 1 "$@"
  fi
}

version=$(bin/fedreco --version) || exit 1
echo "$version"
case $version in *Cuda*) on_gpu=yes ;; *) on_gpu= ;; esac
sanitizer=$(command -v compute-sanitizer || command -v /usr/local/cuda/bin/compute-sanitizer || echo sanitizer/compute-sanitizer)
row check result secs note

# The fuzz corpus is not packed, and the readers of files have no kernel.
check tests 180 'PASSED' bin/fedreco_tests --gtest_brief=1 --gtest_filter='-Fuzz.Replays*:Fuzz.*_tables:Fuzz.*/containers'
tool grep -E 'SKIPPED.*tests?\.' results/tests.log
check run 15 '^Device' bin/fedreco run inputs/raw.h5 --keep all -o results/here.h5
# Integers must be equal; the tolerance is for fitted values.
check same-as-cpu 5 'same' bin/fedreco compare inputs/cpu.h5 results/here.h5 --tolerance 1e-3

# With poisoned buffers each is an allocation of its own, so that memcheck sees its ends.
sanitize memcheck 80 bin/fedreco_tests --gtest_filter='*/teams_of_128*-Reference*:*Cmssw*'
sanitize racecheck 50 bin/fedreco run inputs/raw.h5 --keep all -o results/racecheck.h5
sanitize synccheck 20 bin/fedreco run inputs/raw.h5 --keep all -o results/synccheck.h5

events=16
[ -z "$on_gpu" ] || events=512
check simulate 45 'Simulated' bin/fedreco simulate --events $events --pileup 55 -o results/timing.h5
for block in 16 128 512; do
  check "bench-blocks-of-$block" 12 'events/s' bin/fedreco bench results/timing.h5 --block-events $block --seconds 2
done
for program in bin/fedreco_benchmark*; do
  [ ! -x "$program" ] || check "${program#bin/}" 40 . "$program"
done
echo
tool cat results/bench-blocks-of-512.log
tool rm -f results/timing.h5
exit $failed
