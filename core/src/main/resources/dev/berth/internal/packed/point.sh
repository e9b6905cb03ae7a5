# shellcheck shell=bash disable=SC2034,SC2154,SC2329,SC2317
# Runs one attempt of a packed sweep's point, with the worker in the place of the scheduler.
# Arguments: the point, and the seconds that the worker has left or nothing. BERTH_POINT_SETTINGS has the lines that
# set the wrapper's variables and the scheduler's functions.
# It exits with 0 if the point is over, with 75 if it is to run again, with 76 if that is for a preemption,
# and with 1 if its command could not start.
berth_points=("$1") berth_index=0 berth_left=$2 berth_is_packed=yes berth_requeued_for='' berth_ending='' berth_pid=''
set --
eval "$BERTH_POINT_SETTINGS"
unset BERTH_POINT_SETTINGS
# The scheduler's clock and queue are the worker's.
unset -f berth_clock
berth_requeue() { berth_requeued_for=$1; }

berth_tell_worker() {
  echo "ended $$" >&8
  [[ $berth_requeued_for != warned ]] || exit 76
  [[ -z $berth_requeued_for ]] || exit 75
  [[ -z $berth_ending && ! -e ${berth_job-}/done ]] || exit 0
  [[ -z $berth_pid ]] || exit 75
  exit 1
}

trap berth_tell_worker EXIT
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
