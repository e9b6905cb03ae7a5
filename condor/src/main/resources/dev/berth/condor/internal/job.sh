#!/bin/bash
# HTCondor starts this in the submission's folder, with the job's id as $1.

# HTCondor has jobs ignore some signals, so `yes | head` would complain and Ctrl-C would do nothing.
# Bash cannot undo that itself.
if [ $# = 1 ]; then
  if env --default-signal true 2>/dev/null; then
    exec env --default-signal "$BASH" "$0" "$1" restored
  elif command -v perl >/dev/null; then
    exec perl -e '$SIG{$_} = "DEFAULT" for qw(HUP INT QUIT PIPE); exec @ARGV' "$BASH" "$0" "$1" restored
  fi
fi

# shellcheck source=/dev/null
. ./login.env || exit
# shellcheck disable=SC2034 # The wrapper reads these.
berth_scheduler_id=$1 berth_index=${1#*.}
set --

export BERTH_CPUS=1
while read -r berth_name _ berth_value; do
  [ "$berth_name" != Cpus ] || BERTH_CPUS=${berth_value%.*}
  # shellcheck disable=SC2034 # The wrapper reads it.
  [ "$berth_name" != Memory ] || berth_memory=${berth_value%.*}
done <"${_CONDOR_MACHINE_AD:-/dev/null}"
# HTCondor gives every process all of the slot's threads. Berth shares them out among the ranks.
for berth_name in {OMP,MKL,OPENBLAS,NUMEXPR}_NUM_THREADS; do
  [ "${!berth_name-}" != "$BERTH_CPUS" ] || unset "$berth_name"
done

# Asks for a requeue by dying of SIGALRM, since any exit code could be the command's own.
# The submit file puts a job that ends this way back in the queue, unless it has been removed.
berth_requeue() {
  trap - ALRM EXIT
  kill -ALRM $$
}

# Prints those of the ids in the arguments that have left the queue: the submission's log has their event 005 or 009.
# A start is logged late, so an eviction does not show that a job is not running now.
berth_stopped_jobs() {
  local id
  for id; do ! grep -qsE "^00[59] \\(0*${id%.*}\\.0*${id#*.}\\." events.log || echo "$id"; done
}

