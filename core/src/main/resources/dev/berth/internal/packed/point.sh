# shellcheck shell=bash disable=SC2034,SC2154,SC2329,SC2317
# Runs one attempt of a packed sweep's point, with the worker in the place of the scheduler.
# Arguments: the point, the seconds that the worker has left or nothing, and the lines that set the wrapper's variables.
# It exits with 0 if the command has had its last attempt, and with 122 if its start could not be recorded.
berth_points=("$1") berth_index=0 berth_left=$2 berth_is_packed=yes berth_is_requeued='' berth_ending=''

berth_requeue() { berth_is_requeued=yes; }

berth_tell_worker() {
  local code=$?
  echo "ended $$" >&8
  [[ -n $berth_ending ]] || exit $((code == 122 ? 122 : 1))
  [[ -z $berth_is_requeued ]] || exit 1
  exit 0
}

trap berth_tell_worker EXIT
eval "$3"
set --
[[ -z ${berth_logs-} || -d ${berth_logs%/*} ]] || mkdir -p "${berth_logs%/*}"

# The point stops in time for the worker to requeue itself. Unless that is nearly its own limit, it may run again.
if [[ -n $berth_left ]] && ((berth_limit == 0 || berth_left < berth_limit)); then
  ((berth_limit > 0 && berth_left + berth_margin + 10 >= berth_limit)) || berth_is_cut_short=yes
  berth_stop_after=$((berth_left > 1 ? berth_left : 1))
  [[ -z ${berth_signal-} ]] ||
    berth_warn_after=$((berth_stop_after - (berth_ahead * 3 < berth_stop_after ? berth_ahead : berth_stop_after / 3)))
fi
# shellcheck source=/dev/null
. "${berth_change:-$berth_run}/wrapper.sh"
