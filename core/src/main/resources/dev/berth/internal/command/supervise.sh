# shellcheck shell=bash disable=SC2329,SC2317,SC2154
# Runs one command and records how it ends. Its files are in $berth_spool and start with its key:
#   KEY.state     the supervisor's pid, then "started", then "exit CODE CAUSE" and any of these words:
#                 "lost" (some output was not stored), "open" (a process that it left holds its
#                 streams), "memory" (the kernel killed a process for lack of it meanwhile)
#   KEY.output    the flag of output.sh
#   KEY.waiters   FIFOs to wake when the state changes
#   KEY.TAG.sh    the script, with .secrets and .stdin beside it; each request has its own tag
#   KEY.in.N      input that comes later, in numbered pieces; an empty one ends it
#   KEY.next      the number of the piece that the command reads now
# Names start with berth_ wherever the command inherits them, since the login may export any other.
. ../wrapper/child.sh # included

berth_wake() {
  local fifo
  while read -r fifo; do
    [[ ! -p $berth_spool/$fifo ]] || echo 1<>"$berth_spool/$fifo"
  done <"$berth_files.waiters"
}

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

# Arguments: the cause, and the seconds between TERM and KILL.
berth_stop() {
  # A trap may run between the fork and the line that sets berth_pid.
  local berth_pid=${berth_pid:-$!}
  [[ $berth_cause != none ]] || berth_cause=$1
  berth_signal_group TERM && berth_signal_group CONT && berth_add_alarm "$2" PROF
}

# Lmod has every bash define "module" anew, which takes longer than all the rest of a short command.
# The line's own bash inherits the function, and gives the variable back for its children.
berth_skip_module_setup() {
  [[ ${BASH_ENV-} == */init/bash ]] && export -f module 2>/dev/null || return 0
  [[ -s $berth_spool/bash-env ]] || printf 'BASH_ENV=%q\n' "$BASH_ENV" 1<>"$berth_spool/bash-env" || return 0
  BASH_ENV=$berth_spool/bash-env
}

# Runs a bash line of plain words, such as "git pull", without starting another bash for it.
berth_words() {
  # Most builtins, such as source, would show this shell's insides.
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
  # An environment's script counts on being a shell of its own.
  [[ $berth_script_kind != file ]] || exec "$BASH" "$berth_script.sh"
  [[ $berth_script_kind != line ]] || berth_skip_module_setup
  # shellcheck disable=SC1090
  . "$berth_script.sh"
}

# Runs in the background. Arguments: the key, the tag, "line", "program" or "file", where the input
# comes from ("none", "fixed" or "pieces"), and the seconds it may take or "-".
berth_supervise() {
  local berth_files=$berth_spool/$1 berth_script=$berth_spool/$1.$2 berth_script_kind=$3 berth_cause=none
  local berth_pid='' berth_feeder='' berth_alarms=() berth_self berth_exit berth_ending berth_oom_kills_before
  berth_self=${BASHPID:-$(exec sh -c 'echo $PPID')}
  # A background shell starts with these ignored, and the command would inherit that.
  trap - INT QUIT
  # A request that was sent twice stops here.
  set -C
  echo "$berth_self" >"$berth_files.state" || return
  set +C
  case $4 in
    none) exec 5</dev/null ;;
    fixed) exec 5<"$berth_script.stdin" ;;
    pieces) exec 5< <(berth_feed) && berth_feeder=$! ;;
  esac
  berth_count_oom_kills
  berth_oom_kills_before=$berth_oom_kills
  berth_create_flag "$berth_files.output"
  berth_open_streams "$berth_files.out" "$berth_files.err" "$berth_files.output"
  trap 'berth_stop killed 5' USR1
  set -m
  berth_become_command <&5 >&6 2>&7 3>&- 5<&- 6>&- 7>&- &
  berth_pid=$!
  set +m
  exec 5<&- 6>&- 7>&-
  trap 'berth_stop timeout 5' ALRM
  trap 'berth_stop ending 3' TERM HUP
  trap 'berth_signal_group KILL' PROF
  [[ $5 == - ]] || berth_add_alarm "$5" ALRM

  berth_wait_for_command
  trap : ALRM
  berth_wait_for_own_term 0.5
  berth_ending="exit $berth_exit $berth_cause"
  berth_await_streams "$berth_files.output" || berth_ending+=' open'
  berth_output_is_whole "$berth_files.output" || berth_ending+=' lost'
  berth_count_oom_kills
  ((berth_oom_kills == berth_oom_kills_before)) || berth_ending+=' memory'
  echo "$berth_ending" >>"$berth_files.state"
  berth_wake
  [[ -z $berth_feeder ]] || kill -KILL "$berth_feeder"
  [[ ! -p $berth_spool/orders ]] || echo "end $berth_self" >&3
  # What the command left behind must still be reached by KILL, and by the allocation's end.
  while [[ $berth_cause != none || -p $berth_spool/orders ]] && berth_signal_group 0; do
    if [[ $berth_cause == none ]]; then sleep 2; else sleep 0.1; fi &
    wait $!
  done
  # A process that has only just been forked still has this shell's trap, and would swallow TERM.
  ((${#berth_alarms[@]} == 0)) || kill -KILL -- "${berth_alarms[@]}"
}
