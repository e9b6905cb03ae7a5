# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# Gathers the time and the log sizes for a marker, and ends a job whose command cannot start. wrapper.sh includes it.
. ./marker.sh # included

# The exit code of a job that could not write its start marker, and so ran nothing. The client knows this number too.
berth_unrecorded=122

berth_read_time() { berth_now=${EPOCHSECONDS:-$(date +%s)}; }

# Starting processes is most of what a short job costs, so an empty log takes none. Opening it makes NFS look again.
berth_read_sizes() {
  local out=0 err=0
  true <"$berth_out" && true <"$berth_err" || return
  [[ ! -s $berth_out ]] || out=$(exec wc -c <"$berth_out") || return
  [[ ! -s $berth_err ]] || err=$(exec wc -c <"$berth_err") || return
  [[ -e $berth_out && -e $berth_err ]] && berth_sizes="$((out)) $((err))"
}

# A scratch purge can remove a log at any time, and clients ignore a marker without sizes, so fall back to 0.
berth_measure_logs() {
  berth_retry berth_read_sizes 2>/dev/null || { berth_sizes='0 0' && berth_flag_as_lost "$berth_flag"; }
}

# Writes "done" and exits. Arguments: the outcome and the cause.
berth_end_without_running() {
  berth_retry berth_read_time
  berth_mark 'done' "$1 $berth_now - $2" || [[ $1 != FAILED ]] || berth_exit_unrecorded
  exit 1
}

# An attempt without a marker would not be counted, so the job could be run any number of times. It exits instead.
berth_exit_unrecorded() {
  echo "Berth: cannot write in $berth_job from $HOSTNAME."
  exit "$berth_unrecorded"
}
