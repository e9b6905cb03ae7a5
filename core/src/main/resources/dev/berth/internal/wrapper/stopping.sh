# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# Warns and stops the command, on a signal from the scheduler or on a timer. wrapper.sh includes it.

# Starts warn.sh with $1, the signals to try, and appends what it prints to $berth_signal_log.
# Where warn.sh cannot work, the whole process group gets the first of the signals.
berth_signal_receivers() {
  if [[ ! -r /proc/self/status || ! -r $berth_files/warn.sh ]]; then
    # The log comes first, for berth_become_command.
    echo "${1%%,*} direct" >>"$berth_signal_log"
    berth_signal_group "${1%%,*}"
  elif [[ -n $berth_pid ]]; then
    set -m
    bash "$berth_files/warn.sh" "$berth_signal" "$1" "$berth_pid" </dev/null >>"$berth_signal_log" &
    set +m
    berth_warners+=("$!")
  fi
}

berth_signal_log_has() { grep -qsE "$1" "$berth_signal_log"; }
berth_was_handled() { berth_signal_log_has "^$berth_signal (in)?direct"; }
berth_was_unhandled() { ((berth_attempts > 1)) && berth_signal_log_has "^$berth_signal nobody" && ! berth_was_handled; }

# Sends the warning signal, and the first time also sets the deadlines for TERM. Argument: "limit" or "warned".
berth_warn() {
  local stop=$((SECONDS + berth_grace))
  if [[ $berth_cause == none ]]; then
    berth_cause=$1 berth_warn_at=''
    [[ -n $berth_stop_at ]] && ((berth_stop_at <= stop)) || [[ $1 == limit ]] ||
      berth_set_deadline berth_stop_at "$stop"
    berth_set_deadline berth_early_stop_at $(((SECONDS + berth_stop_at + 1) / 2))
  fi
  berth_signal_receivers "$berth_signal"
}

# Sends TERM once only, since a second would interrupt a program that is saving a checkpoint on the first.
berth_terminate() {
  [[ -z $berth_terminated ]] || return 0
  berth_terminated=yes
  if ((berth_attempts > 1)); then berth_signal_receivers TERM,all; else berth_signal_group TERM; fi
}

# The trap for the warning signal. Slurm's --signal also sends it, up to a minute early. That one only updates
# the deadlines, and the wrapper's own timer gives the warning on time.
berth_on_warning() {
  berth_reminder=
  berth_update_deadlines && [[ -n $berth_reminder ]] || berth_warn warned
}

berth_on_term() {
  [[ $berth_cause == limit ]] || berth_cause=terminated
  ! berth_is_file "$berth_job/cancelled" || berth_cause=cancelled
  if [[ -n ${berth_is_packed-} ]]; then
    # No scheduler follows the cancel of one point with KILL.
    [[ $berth_cause != cancelled || -n $berth_kill_at ]] || berth_set_deadline berth_kill_at $((SECONDS + 5))
    # Both the scheduler and the worker may send TERM.
    [[ -z $berth_got_term ]] || return 0
  fi
  berth_got_term=yes
  if ((berth_attempts == 1)) || [[ $berth_cause == cancelled ]]; then
    berth_signal_group TERM
    # warn.sh may have paused a shell, which acts on TERM only once it runs again.
    berth_signal_group CONT
  elif [[ -n ${berth_term_reaches_all-} ]]; then
    berth_signal_receivers "$berth_signal"
    # The scheduler's TERM has reached the command too, unless a person sent this one to the wrapper alone.
    berth_set_deadline berth_early_stop_at $((SECONDS + berth_grace))
  else
    berth_signal_receivers "$berth_signal,TERM,all"
  fi
  # Record the stop now, since the scheduler's KILL may come before the command has ended.
  berth_retry berth_read_time
  berth_mark "attempt-$BERTH_ATTEMPT.exit" "STOPPED $berth_now - $berth_cause"
}

# The file of finishedWhen may be there from the job that this one retries. It then counts only once it has changed.
berth_note_old_goal() {
  local goal
  [[ -e $berth_inputs/finished-when ]] || return 0
  IFS= read -r -d '' goal <"$berth_inputs/finished-when"
  berth_refresh "${goal%/*}"
  [[ ! -e $goal ]] || touch -r "$goal" "$berth_job/.old-goal"
}

# Tells whether exit code 0 after a warning means that the work is done. With finishedWhen, its file decides.
# Otherwise not if the code may be that of tee or a launcher, nor after TERM, on which many programs save and exit 0.
berth_has_finished() {
  local goal old=$berth_job/.old-goal
  if [[ -e $berth_inputs/finished-when ]]; then
    IFS= read -r -d '' goal <"$berth_inputs/finished-when"
    berth_refresh "${goal%/*}" && [[ -e $goal ]] && [[ ! -e $old || $goal -nt $old || $goal -ot $old ]]
  else
    [[ -z $berth_terminated_before_exit ]] && ! berth_signal_log_has ' indirect$' &&
      { [[ -z $berth_got_term ]] || berth_was_handled; }
  fi
}
