# shellcheck shell=bash disable=SC2030,SC2031,SC2034,SC2154
# Timing, signalling and waiting for a command that runs as a child in a process group of its own.
# wrapper.sh (for a batch job) and command/supervise.sh (for any other command) include it. They keep
# the child's pid in berth_pid, and why they stopped it in berth_cause, which is "none" until then.
. ./output.sh # included
. ./memory.sh # included

berth_signal_group() { kill -s "$1" -- "-$berth_pid" 2>/dev/null; }

# A trap that ran as the child is forked would not know its pid, and an alarm that it set would replace $!.
# So such traps call their handlers through berth_handle, which keeps them back between the two calls below.
berth_defer_traps() { berth_deferred=() berth_is_deferring=yes; }
berth_handle() { if [[ -n ${berth_is_deferring-} ]]; then berth_deferred+=("$*"); else "$@"; fi; }
berth_run_deferred_traps() {
  local handler
  berth_is_deferring=
  for handler in "${berth_deferred[@]}"; do $handler; done
}

# Sends a signal later, from a background process group. Arguments: the seconds, the signal and the pid.
# If a user's "pkill sleep" ends the sleep early, the loop waits out the rest. It must not hold the command's streams open.
berth_alarm() {
  set -m
  { SECONDS=0; sleep "$1" || until ((SECONDS > ${1%.*})); do sleep 1; done; kill -s "$2" "$3"; } \
    </dev/null >/dev/null 2>&1 6>&- 7>&- &
  set +m
}

# Waits until the command has ended, however many traps interrupt "wait", and sets berth_exit.
# If the child ends just as a signal interrupts "wait", bash loses its exit code and still lists it as running.
# This fails if that happens to a command that nobody has stopped.
berth_wait_for_command() {
  local status=0
  while kill -0 "$berth_pid"; do wait "$berth_pid" || status=$?; done 2>/dev/null
  # Another "wait" for a lost child would block until the alarms have ended.
  if [[ $berth_cause != none || $status -gt 128 ]] && [[ $'\n'$(jobs -rp)$'\n' == *$'\n'"$berth_pid"$'\n'* ]]; then
    berth_exit=143
    [[ $berth_cause != none ]] || { berth_exit=125 && return 1; }
  else
    wait "$berth_pid" 2>/dev/null
    berth_exit=$?
  fi
}

# A scheduler that stops a job signals all of its processes, and may reach the command before this
# shell. So if the command died of TERM or KILL for no known cause, this waits $1 seconds for our own TERM.
berth_wait_for_own_term() {
  [[ $berth_cause != none ]] || ((berth_exit != 137 && berth_exit != 143)) || sleep "$1"
}
