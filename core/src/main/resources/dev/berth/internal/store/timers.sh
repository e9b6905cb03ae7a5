# shellcheck shell=bash disable=SC2015,SC2030,SC2031,SC2034,SC2154
# The wrapper's timers. Each deadline is a value of SECONDS, or empty.
#   check_at  ask the scheduler how long the job has
#   warn_at   give the warning
#   early_at  send TERM if nothing has handled the warning, which leaves time to save on that
#   stop_at   send TERM
#   kill_at   send KILL

# A user's "pkill sleep" must not stop the clock.
alarm() {
  set -m
  { SECONDS=0; sleep "$1" || until ((SECONDS > $1)); do sleep 1; done; kill -ALRM $$; } </dev/null >/dev/null 2>&1 &
  set +m
}

# Arguments: a deadline's name, and its value.
set_deadline() {
  eval "$1=\$2"
  [[ -z $2 ]] || alarm $(($2 > SECONDS ? $2 - SECONDS : 0))
}

# Tells whether a deadline has come, and then clears it.
is_due() {
  [[ -n ${!1} ]] && ((SECONDS >= ${!1})) && eval "$1="
}

start_timers() {
  SECONDS=0
  set_deadline warn_at "${berth_warn_after-}"
  set_deadline stop_at "${berth_stop_after-}"
  # A job that ends at once need not ask.
  [[ -z $warn_at$stop_at${berth_signal-} ]] || ! declare -F berth_clock >/dev/null ||
    set_deadline check_at 2
}

# The scheduler may grant another limit than was asked for, change it, or suspend the job.
follow_scheduler() {
  local asked=${berth_limit:-0} ahead=${berth_ahead-} start warn='' stop=''
  [[ ${berth_limit+set} ]] && declare -F berth_clock >/dev/null && berth_clock || return
  [[ $cause == none ]] || return 0
  start=$((SECONDS - berth_used))
  if [[ -z $berth_granted ]]; then
    :
  elif ((asked > 0 && berth_granted >= asked && berth_granted < asked + 60)); then
    # A limit that the scheduler only rounded up is counted from the command's start.
    ((berth_granted == asked || start > 1)) || start=0
    warn=${berth_warn_after:+$((start + berth_warn_after))}
    stop=${berth_stop_after:+$((start + berth_stop_after))}
  elif [[ -n $ahead ]]; then
    ((asked > 0 && berth_granted > asked || ahead * 3 < berth_granted)) || ahead=$((berth_granted / 3))
    warn=$((start + berth_granted - ahead))
    # The job must be back in the queue before the scheduler ends it for good.
    stop=$((start + berth_granted - (ahead < 80 ? ahead / 4 : 20)))
  fi
  [[ $warn == "$warn_at" ]] || set_deadline warn_at "$warn"
  [[ $stop == "$stop_at" ]] || set_deadline stop_at "$stop"
}

on_alarm() {
  local next=${warn_at:-$stop_at}
  [[ $cause != none ]] || ! { is_due check_at || { [[ -n $next ]] && ((SECONDS >= next)); }; } ||
    follow_scheduler
  ! is_due warn_at || warn limit
  ! is_due early_at || was_handled || terminate
  if is_due stop_at; then
    [[ $cause != none ]] || cause=limit
    terminate
    set_deadline kill_at $((SECONDS + 5))
  fi
  ! is_due kill_at || berth_kill_family "$pid"
}
