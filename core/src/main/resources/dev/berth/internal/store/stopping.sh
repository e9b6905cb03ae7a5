# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# How the wrapper warns and stops its command, and what it makes of the outcome.

signal() { kill -s "$1" -- "-$pid" 2>/dev/null; }

# Hands its argument, the signals to try, to warn.sh, whose findings add up in $report.
signal_receivers() {
  if [[ ! -r /proc/self/status || ! -r $berth_run/warn.sh ]]; then
    signal "${1%%,*}"
    echo "${1%%,*} direct" >>"$report"
  elif [[ -n $pid ]]; then
    set -m
    bash "$berth_run/warn.sh" "$berth_signal" "$1" "$pid" </dev/null >>"$report" &
    set +m
    warners+=("$!")
  fi
}

reported() { grep -qsE "$1" "$report"; }
was_handled() { reported "^$berth_signal (in)?direct"; }
was_unhandled() { [[ -s $report ]] && reported "^$berth_signal nobody" && ! was_handled; }

# Argument: the cause.
warn() {
  local stop=$((SECONDS + berth_grace))
  if [[ $cause == none ]]; then
    cause=$1 warn_at=''
    [[ -n $stop_at ]] && ((stop_at <= stop)) || [[ $1 == limit ]] || set_deadline stop_at "$stop"
    set_deadline early_at $(((SECONDS + stop_at + 1) / 2))
  fi
  signal_receivers "$berth_signal"
}

# A second TERM would interrupt a program that is saving on the first.
terminate() {
  [[ -z $terminated ]] || return 0
  terminated=yes
  if ((berth_attempts > 1)); then signal_receivers TERM,all; else signal TERM; fi
}

# The scheduler's own timer sends the signal too, up to a minute early. That only says to look.
on_warning() {
  berth_reminder=
  follow_scheduler && [[ -n $berth_reminder ]] || warn warned
}

on_term() {
  [[ $cause == limit ]] || cause=terminated
  [[ ! -e $job/cancelled ]] || cause=cancelled
  got_term=yes
  if ((berth_attempts == 1)) || [[ $cause == cancelled ]]; then
    signal TERM
    # A shell may be paused since the warning.
    signal CONT
  elif [[ -n ${berth_term_reaches_all-} ]]; then
    signal_receivers "$berth_signal"
    # A person may have sent TERM to this script alone.
    set_deadline early_at $((SECONDS + berth_grace))
  else
    signal_receivers "$berth_signal,TERM,all"
  fi
  # KILL may follow before the command has ended.
  insist clock
  mark "attempt-$BERTH_ATTEMPT.exit" "STOPPED $now - $cause"
}

# Tells whether exit code 0 after a warning means that the work is done. It does not when it may be
# that of tee or of a launcher, nor after TERM, on which many programs save and exit with 0.
has_finished() {
  local goal
  if [[ -e $inputs/finished-when ]]; then
    IFS= read -r -d '' goal <"$inputs/finished-when"
    [[ -e $goal ]]
  else
    [[ -z $terminated ]] && ! reported ' indirect$' && { [[ -z $got_term ]] || was_handled; }
  fi
}
