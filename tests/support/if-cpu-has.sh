#!/bin/sh
# usage: if-cpu-has.sh FLAG|any COMMAND...      Runs the command if /proc/cpuinfo lists the flag.
if [ "$1" != any ] && ! grep -qw "$1" /proc/cpuinfo; then
  echo "SKIPPED: this CPU has no $1"
  exit 77
fi
shift
exec "$@"
