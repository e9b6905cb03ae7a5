# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# How the wrapper writes its markers, also on a disk that is full.
. ./marker.sh # included

# The exit code of a job that could not record its start, and so ran nothing. Verdict knows it too.
berth_unrecorded=122

berth_read_time() { berth_now=$(date +%s); }

berth_read_sizes() {
  local out err
  out=$(wc -c <"$berth_out") && err=$(wc -c <"$berth_err") && berth_sizes="$((out)) $((err))"
}

# A purge can take a log at any moment, and a marker without sizes would count as absent.
berth_measure_logs() {
  berth_retry berth_read_sizes 2>/dev/null || { berth_sizes='0 0' && berth_flag_as_lost "$berth_flag"; }
}

# Ends a job whose command does not start. Arguments: the outcome and the cause.
berth_end_without_running() {
  berth_retry berth_read_time
  berth_mark 'done' "$1 $berth_now - $2" || [[ $1 != FAILED ]] || berth_exit_unrecorded
  exit 1
}

# An attempt that left no record would not count, and the job could run any number of times.
berth_exit_unrecorded() {
  echo "Berth: cannot write in $berth_job from $HOSTNAME."
  exit "$berth_unrecorded"
}
