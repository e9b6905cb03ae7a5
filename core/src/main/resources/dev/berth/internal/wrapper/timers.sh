# shellcheck shell=bash disable=SC2015,SC2030,SC2031,SC2034,SC2154
# The timers that warn and stop a job ahead of its time limit. wrapper.sh includes it, and calls berth_on_alarm
# on each ALRM. Each deadline is a value of SECONDS, or empty:
#   berth_check_at       ask the scheduler how much time the job has left
#   berth_warn_at        send the warning signal
#   berth_early_stop_at  send TERM if no process has handled the warning, so that a TERM handler has time to save
#   berth_stop_at        send TERM
#   berth_kill_at        send KILL

# NFS holds writes to an open file on the node for up to half a minute, which would delay a followed log.
# Asking for the file's size flushes them, so this asks once a second, in the background.
berth_flush_logs() {
  [[ -z ${berth_run_is_not_on_nfs-} || -n ${berth_logs-} ]] || return 0
  set -m
  {
    sleep 1
    [[ $(stat -f -c %T "$berth_out") != nfs* ]] || while kill -0 $$; do
      [[ -s $berth_out ]]
      [[ -s $berth_err ]]
      sleep 1
    done
  } </dev/null >/dev/null 2>&1 &
  set +m
}

# Sets the deadline named $1 to $2, with an ALRM for that time.
berth_set_deadline() {
  eval "$1=\$2"
  [[ -z $2 ]] || berth_alarm $(($2 > SECONDS ? $2 - SECONDS : 0)) ALRM $$
}

# Tells whether a deadline has come, and then clears it.
berth_is_due() {
  [[ -n ${!1} ]] && ((SECONDS >= ${!1})) && eval "$1="
}

berth_start_timers() {
  SECONDS=0
  berth_set_deadline berth_warn_at "${berth_warn_after-}"
  berth_set_deadline berth_stop_at "${berth_stop_after-}"
  # Ask the scheduler only after two seconds, so that a very short job costs no query.
  [[ -z $berth_warn_at$berth_stop_at${berth_signal-} ]] || ! declare -F berth_clock >/dev/null ||
    berth_set_deadline berth_check_at 2
}

# A short job may well end just as the alarm for berth_check_at comes, and "wait" would then lose its exit code
# (see child.sh). So the wrapper sleeps in the foreground until the check is made, or is ten seconds overdue.
berth_sleep_until_checked() {
  while [[ $berth_cause == none && -n $berth_check_at ]] && ((SECONDS < berth_check_at + 10)) &&
    kill -0 "$berth_pid"; do sleep 0.1; done
} 2>/dev/null

# Moves the deadlines to fit the scheduler's clock, since it may grant another time limit than was asked for,
# change the limit later, or suspend the job. Fails if the scheduler cannot be asked.
berth_update_deadlines() {
  local asked=${berth_limit:-0} ahead=${berth_ahead-} start warn='' stop=''
  [[ ${berth_limit+set} ]] && declare -F berth_clock >/dev/null && berth_clock || return
  [[ $berth_cause == none ]] || return 0
  start=$((SECONDS - berth_used))
  if [[ -z $berth_granted ]]; then
    :
  elif ((asked > 0 && berth_granted >= asked && berth_granted < asked + 60)); then
    # The limit is the one asked for, at most rounded up to a whole minute, so the planned times still hold.
    # If it was rounded up, there is room to count them from the command's start.
    ((berth_granted == asked || start > 1)) || start=0
    warn=${berth_warn_after:+$((start + berth_warn_after))}
    stop=${berth_stop_after:+$((start + berth_stop_after))}
  elif [[ -n $ahead ]]; then
    ((asked > 0 && berth_granted > asked || ahead * 3 < berth_granted)) || ahead=$((berth_granted / 3))
    warn=$((start + berth_granted - ahead))
    # Stop up to 20 seconds early, to leave time to requeue the job before the scheduler ends it.
    stop=$((start + berth_granted - (ahead < 80 ? ahead / 4 : 20)))
  fi
  [[ $warn == "$berth_warn_at" ]] || berth_set_deadline berth_warn_at "$warn"
  [[ $stop == "$berth_stop_at" ]] || berth_set_deadline berth_stop_at "$stop"
}

berth_on_alarm() {
  local next=${berth_warn_at:-$berth_stop_at}
  [[ $berth_cause != none ]] ||
    ! { berth_is_due berth_check_at || { [[ -n $next ]] && ((SECONDS >= next)); }; } || berth_update_deadlines
  ! berth_is_due berth_warn_at || berth_warn limit
  ! berth_is_due berth_early_stop_at || berth_was_handled || berth_terminate
  if berth_is_due berth_stop_at; then
    [[ $berth_cause != none ]] || berth_cause=limit
    berth_terminate
    berth_set_deadline berth_kill_at $((SECONDS + 5))
  fi
  ! berth_is_due berth_kill_at || berth_kill_tree "$berth_pid"
}
