# shellcheck shell=bash disable=SC2329,SC2317,SC2154
# Runs one command and records how it ends. Its files are in $spool and start with its key:
#   KEY.state     the supervisor's pid, then "started", then "exit CODE CAUSE"
#   KEY.waiters   FIFOs to wake when the state changes
#   KEY.TAG.sh    the script, with .secrets and .stdin beside it; each request has its own tag
#   KEY.in.N      input that comes later, in numbered pieces; an empty one ends it
#   KEY.next      the number of the piece that the command reads now

berth_wake() {
  local fifo
  while read -r fifo; do
    [[ ! -p $spool/$fifo ]] || echo 1<>"$spool/$fifo"
  done <"$files.waiters"
}

berth_feed() {
  local piece
  mkfifo "$files.feed" && exec 6<>"$files.feed" || return
  for ((piece = 0; ; piece++)); do
    echo $piece 1<>"$files.next"
    until [[ -e $files.in.$piece ]]; do read -r -t 30 -u 6 _ || [[ -p $files.feed ]] || return; done
    [[ -s $files.in.$piece ]] && cat "$files.in.$piece" && rm -f "$files.in.$piece" || return
  done
}

berth_signal() { kill -s "$1" -- "-${group:-$!}"; }

# A user's "pkill sleep" must not stop the clock.
berth_alarm() {
  set -m
  { SECONDS=0; sleep "$1" || until ((SECONDS > ${1%.*})); do sleep 1; done; kill -s "$2" "$self"; } &
  set +m
  alarms+=("-$!")
  disown
}

# Arguments: the cause, and the seconds between TERM and KILL.
berth_stop() {
  [[ $cause != none ]] || cause=$1
  berth_signal TERM && berth_signal CONT && berth_alarm "$2" PROF
}

# Lmod has every bash define "module" anew, which takes longer than all the rest of a short command.
# The line's own bash inherits the function, and gives the variable back for its children.
berth_skip_module_setup() {
  [[ ${BASH_ENV-} == */init/bash ]] && export -f module 2>/dev/null || return 0
  [[ -s $spool/bash-env ]] || printf 'BASH_ENV=%q\n' "$BASH_ENV" 1<>"$spool/bash-env" || return 0
  BASH_ENV=$spool/bash-env
}

# Runs a bash line of plain words, such as "git pull", without starting another bash for it.
berth_words() {
  if { declare -F -- "$1" || enable -- "$1"; } >/dev/null 2>&1; then
    "$@"
    exit
  fi
  ! type -P -- "$1" >/dev/null || exec -- "$@"
  exec bash -c "$*"
}

berth_become_command() {
  set +m
  echo started >>"$files.state"
  berth_wake 2>/dev/null
  [[ ! -e $files.kill ]] || exit 143
  # shellcheck disable=SC1090
  [[ ! -s $script.secrets ]] || { . "$script.secrets" && : >"$script.secrets"; }
  # An environment's script counts on being a shell of its own.
  [[ $how != file ]] || exec bash "$script.sh"
  [[ $how != line ]] || berth_skip_module_setup
  # shellcheck disable=SC1090
  . "$script.sh"
}

# Runs in the background. Arguments: the key, the tag, "line", "program" or "file", where the input
# comes from ("none", "fixed" or "pieces"), and the seconds it may take or "-".
berth_supervise() {
  local files=$spool/$1 script=$spool/$1.$2 how=$3 cause=none group='' feeder='' alarms=() self code
  self=${BASHPID:-$(exec sh -c 'echo $PPID')}
  # A background shell starts with these ignored, and the command would inherit that.
  trap - INT QUIT
  # A request that was sent twice stops here.
  set -C
  echo "$self" >"$files.state" || return
  set +C
  case $4 in
    none) exec 5</dev/null ;;
    fixed) exec 5<"$script.stdin" ;;
    pieces) exec 5< <(berth_feed) && feeder=$! ;;
  esac
  trap 'berth_stop killed 5' USR1
  set -m
  berth_become_command <&5 >>"$files.out" 2>>"$files.err" 3>&- 5<&- &
  group=$!
  set +m
  exec 5<&-
  trap 'berth_stop timeout 5' ALRM
  trap 'berth_stop ending 3' TERM HUP
  trap 'berth_signal KILL' PROF
  [[ $5 == - ]] || berth_alarm "$5" ALRM

  while kill -0 "$group"; do wait "$group"; done
  # Bash loses the status of a child that ends as a signal comes, and would then wait for the timers.
  if [[ $cause != none && $(jobs -rp) == *"$group"* ]]; then
    code=143
  else
    wait "$group"
    code=$?
  fi
  trap : ALRM
  # A scheduler that ends a job signals all of its processes, and may have reached the command first.
  [[ $cause != none ]] || ((code != 137 && code != 143)) || sleep 0.5
  echo "exit $code $cause" >>"$files.state"
  berth_wake
  [[ -z $feeder ]] || kill -KILL "$feeder"
  [[ ! -p $spool/orders ]] || echo "end $self" >&3
  # What the command left behind must still be reached by KILL, and by the allocation's end.
  while [[ $cause != none || -p $spool/orders ]] && berth_signal 0; do
    if [[ $cause == none ]]; then sleep 2; else sleep 0.1; fi &
    wait $!
  done
  # A process that has only just been forked still has this shell's trap, and would swallow TERM.
  ((${#alarms[@]} == 0)) || kill -KILL -- "${alarms[@]}"
}
