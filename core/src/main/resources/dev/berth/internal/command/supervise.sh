# shellcheck shell=bash disable=SC2329,SC2317,SC2154
# Defines berth_supervise, which runs one command and records how it ends. allocation/holder.sh calls it in an
# allocation, and request.sh on a login node. A command's files are in $berth_spool and start with its key:
#   KEY.state     the supervisor's pid, then "started", then "exit CODE CAUSE" and any of these words:
#                 "lost" (some output was not stored), "open" (a process that it left running has its
#                 streams open), "memory" (there was an out-of-memory kill while it ran)
#   KEY.output    the flag file of wrapper/output.sh
#   KEY.copying   a FIFO that a spare's copiers keep open
#   KEY.waiters   the FIFOs of the requests to wake when the state changes
#   KEY.TAG.sh    the script, with .secrets and .stdin beside it; each request has its own tag
#   KEY.in.N      input that is written while it runs, in numbered pieces; an empty one ends it
#   KEY.next      the number of the piece that the command reads now
# Every name that the command can inherit starts with berth_, so that the login's variables stay as they are.
# A shell above this one may set a trap on EXIT only after one on TERM. Otherwise bash goes on catching TERM in the
# command's process, and loses one that comes just before the exec.
. ../wrapper/child.sh # included
. ./wake.sh # included

# Prints the pieces of input in order. request.sh writes to the FIFO KEY.feed when it has stored one.
berth_feed() {
  local piece
  mkfifo "$berth_files.feed" && exec 6<>"$berth_files.feed" || return
  for ((piece = 0; ; piece++)); do
    echo $piece 1<>"$berth_files.next"
    until [[ -e $berth_files.in.$piece ]]; do read -r -t 30 -u 6 _ || [[ -p $berth_files.feed ]] || return; done
    [[ -s $berth_files.in.$piece ]] && cat "$berth_files.in.$piece" && rm -f "$berth_files.in.$piece" || return
  done
}

berth_add_alarm() {
  berth_alarm "$1" "$2" "$berth_self"
  berth_alarms+=("-$!")
  disown
}

# Sends TERM, and KILL after $2 seconds, by way of an alarm with the signal PROF. $1 is the cause to record.
berth_stop() {
  [[ $berth_cause != none ]] || berth_cause=$1
  berth_signal_group TERM && berth_signal_group CONT && berth_add_alarm "$2" PROF
}

# Lmod sets BASH_ENV so that every bash defines "module" again, which takes longer than the rest of a short command.
# So the command's bash inherits the function, and reads a BASH_ENV that only restores Lmod's for its children.
berth_skip_module_setup() {
  [[ ${BASH_ENV-} == */init/bash ]] && export -f module 2>/dev/null || return 0
  [[ -s $berth_spool/bash-env ]] || printf 'BASH_ENV=%q\n' "$BASH_ENV" 1<>"$berth_spool/bash-env" || return 0
  BASH_ENV=$berth_spool/bash-env
}

# Runs a bash line with no shell syntax, such as "git pull", without starting another bash for it.
# Commands.java calls it by this name, also in a holder that an earlier release started.
berth_words() {
  # Most builtins, such as source, would see this shell's variables and arguments, so they get a fresh bash.
  if [[ $1 == true || $1 == echo ]] || { [[ $1 != berth_* ]] && declare -F -- "$1" >/dev/null; }; then
    "$@"
    exit
  fi
  enable -- "$1" 2>/dev/null || ! type -P -- "$1" >/dev/null || exec -- "$@"
  exec "$BASH" -c "$*" bash
}

berth_become_command() {
  set +m
  echo started >>"$berth_files.state"
  berth_wake 2>/dev/null
  [[ ! -e $berth_files.kill ]] || exit 143
  # shellcheck disable=SC1090
  [[ ! -s $berth_script.secrets ]] || { . "$berth_script.secrets" && : >"$berth_script.secrets"; }
  # The script of an environment or of ranks expects a fresh bash.
  [[ $berth_script_kind != file ]] || exec "$BASH" "$berth_script.sh"
  [[ $berth_script_kind != line ]] || berth_skip_module_setup
  # shellcheck disable=SC1090
  . "$berth_script.sh"
}

berth_open_output() {
  berth_create_flag "$berth_files.output"
  berth_open_streams "$berth_files.out" "$berth_files.err" "$berth_files.output"
}

# Starts the copiers, and waits on descriptor 4 for berth_details. Descriptor 9 then ends when the copiers do.
berth_wait_as_spare() {
  [[ -p $berth_files.copying ]] || mkfifo "$berth_files.copying"
  # shellcheck disable=SC2094 # They are the two ends of a FIFO.
  exec 8<>"$berth_files.copying" 9<"$berth_files.copying"
  berth_open_output
  exec 8>&-
  read -r -u 4 berth_details && exec 4<&-
}

# What a spare has opened may have been killed or removed since, or have met a full disk.
berth_output_is_ready() {
  kill -0 "${berth_copiers[0]}" && kill -0 "${berth_copiers[1]}" && berth_output_is_whole "$berth_files.output" &&
    [[ -e $berth_files.out && -e $berth_files.err ]]
} 2>/dev/null

# Call it in the background. USR1 kills the command. Arguments: the key; the tag; the kind of script ("program",
# "line" for a bash line, or "file"); the input ("none", "fixed" or "pieces"); and the timeout in seconds or "-".
# With the key alone it is a spare, to which the holder gives the other arguments later.
berth_supervise() {
  local berth_files=$berth_spool/$1 berth_script berth_script_kind berth_cause=none berth_details=''
  local berth_pid='' berth_feeder='' berth_alarms=() berth_self berth_exit berth_ending berth_oom_kills_before
  berth_self=${BASHPID:-$(exec sh -c 'echo $PPID')}
  # A background shell starts with these ignored, and the command would inherit that.
  trap - INT QUIT
  if (($# == 1)); then
    berth_wait_as_spare || return
    # shellcheck disable=SC2086 # The details are plain words.
    set -- "$1" $berth_details
  fi
  berth_script=$berth_files.$2 berth_script_kind=$3
  # With noclobber only one supervisor can create the state file, so a request that was sent twice runs once.
  set -C
  echo "$berth_self" >"$berth_files.state" || return
  set +C
  { [[ -n $berth_details ]] && berth_output_is_ready; } || berth_open_output
  case $4 in
    none) exec 5</dev/null ;;
    fixed) exec 5<"$berth_script.stdin" ;;
    pieces) exec 5< <(exec 6>&- 7>&- && berth_feed) && berth_feeder=$! ;;
  esac
  berth_count_oom_kills
  berth_oom_kills_before=$berth_oom_kills
  berth_defer_traps
  trap 'berth_handle berth_stop killed 5' USR1
  set -m
  berth_become_command <&5 >&6 2>&7 3>&- 5<&- 6>&- 7>&- 9<&- &
  berth_pid=$!
  set +m
  exec 5<&- 6>&- 7>&-
  trap 'berth_stop timeout 5' ALRM
  trap 'berth_stop ending 3' TERM HUP
  trap 'berth_signal_group KILL' PROF
  [[ $5 == - ]] || berth_add_alarm "$5" ALRM
  berth_run_deferred_traps

  berth_wait_for_command
  trap : ALRM
  berth_wait_for_own_term 0.5
  berth_ending="exit $berth_exit $berth_cause"
  # This only saves the next line a process for sleep.
  [[ -z $berth_details ]] || read -r -t 0.05 -u 9 _
  berth_await_streams "$berth_files.output" || berth_ending+=' open'
  berth_output_is_whole "$berth_files.output" || berth_ending+=' lost'
  berth_count_oom_kills
  ((berth_oom_kills == berth_oom_kills_before)) || berth_ending+=' memory'
  echo "$berth_ending" >>"$berth_files.state"
  berth_wake
  [[ -z $berth_feeder ]] || kill -KILL "$berth_feeder"
  if [[ -p $berth_spool/orders ]]; then
    echo "end $berth_self" >&3
    # A spare that started at once would take the CPU from the reply. Nothing writes to this FIFO.
    read -r -t 0.02 _ <>"$berth_spool/nap"
    echo spare >&3
  fi
  # Stay while the command has left processes behind, to pass on the pending KILL, or the TERM that ends the allocation.
  while [[ $berth_cause != none || -p $berth_spool/orders ]] && berth_signal_group 0; do
    if [[ $berth_cause == none ]]; then sleep 2; else sleep 0.1; fi &
    wait $!
  done
  # KILL, because an alarm that has only just been forked still has this shell's trap, and would survive TERM.
  ((${#berth_alarms[@]} == 0)) || kill -KILL -- "${berth_alarms[@]}"
}
