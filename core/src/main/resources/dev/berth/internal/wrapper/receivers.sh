# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# Chooses the processes of a command that get a signal: those that can use it, and no others.
# The signal's name is in $signal, and the job's warning in $warning.

has_signal() { ((0x${1: -8} >> ($2 - 1) & 1)); }

# Sets argv, and the signal masks blocked, ignored and caught.
inspect() {
  local key value
  argv=() blocked=00000000 ignored=00000000 caught=00000000
  while IFS= read -r -d '' value; do argv+=("$value"); done <"/proc/$1/cmdline"
  while read -r key value; do
    case $key in
      SigBlk:) blocked=$value ;;
      SigIgn:) ignored=$value ;;
      SigCgt:) caught=$value ;;
    esac
  done <"/proc/$1/status"
}

# Sets role, for the process that was inspected last.
classify() {
  case ${berth_names[$1]}:${argv[0]##*/}:${argv[3]-} in
    *:*:berth-supervisor) role=supervisor ;;
    "${BERTH_STEP_PROGRAM:-/}":*) role=launcher ;;
    # These would pass a second copy of the signal on, or take a container's files away.
    timeout:* | starter:* | starter-suid:* | appinit:* | sinit:* | squashfuse* | fuse*) role=relay ;;
    # torchrun would signal whole groups of processes, and a DataLoader's worker has nothing to save.
    pt_elastic:* | torchrun:* | pt_data_worker:*) role=bystander ;;
    *:sh:* | *:[bd]ash:* | *:[zkc]sh:* | *:tcsh:* | *:fish:*) role=shell ;;
    *) role=program ;;
  esac
}

# A program may also block the signal and wait for it. The kernel shows no mask during that wait.
handles_signal() {
  local waits_in=
  if has_signal "$caught" "$number"; then
    # A JVM keeps USR2 for its own threads, and may crash on one from outside.
    [[ $signal != USR2 ]] || ! grep -qs libjvm "/proc/$1/maps" ||
      grep -qs _JAVA_SR_SIGNUM= "/proc/$1/environ"
  else
    read -r waits_in <"/proc/$1/wchan"
    has_signal "$blocked" "$number" || [[ $waits_in == *sigtimedwait* ]]
  fi
}

is_copy_of_parent() {
  local forked_without_exec=0x40
  ((berth_flags[$1] & forked_without_exec)) ||
    grep -qsE 'from multiprocessing\.|popen_loky' "/proc/$1/cmdline"
}

# Tells whether a process does nothing but wait for its copies, which then have the state to save.
only_joins_copies() {
  local waits_in='' child
  read -r waits_in <"/proc/$1/wchan"
  [[ $waits_in == do_wait ]] || return
  for child in ${berth_children[$1]-}; do is_copy_of_parent "$child" || return; done
}

# Tells whether process $1 is to be left to the receiver $2 above it. A worker has its handler only
# as a copy, unless it has joined a distributed run or opened a GPU. A receiver that gave its child
# a process group, as mpirun does, passes signals on itself.
is_left_to() {
  if is_copy_of_parent "$1"; then
    ! grep -qsE '^(pt_gloo|pt_nccl|gloo|cuda)' "/proc/$1"/task/*/comm && ! only_joins_copies "$2"
  else
    [[ ${berth_parents[$1]} == "$2" && ${berth_groups[$1]} != "${berth_groups[$2]}" ]]
  fi
}

# Bash catches INT while it waits, and with a trap on EXIT every signal that would end it.
may_catch_without_trap() {
  { [[ $signal == INT ]] || has_signal "$caught" "$abort"; } &&
    ! grep -qsE "trap.*\\b(SIG)?($signal|$number)\\b" "/proc/$1/cmdline" "/proc/$1/fd/255"
}

# Tells whether process $1 takes its input from a pipe that its parent made, as tee does.
reads_pipe() {
  [[ -p /proc/$1/fd/0 && ! /proc/$1/fd/0 -ef /proc/${berth_parents[$1]}/fd/0 ]]
}

# A shell runs its trap only once its foreground command has ended. A background one ignores QUIT.
choose_foreground() {
  local child
  for child in ${berth_children[$1]-}; do
    inspect "$child"
    has_signal "$ignored" "$quit" || has_signal "$ignored" "$number" || reads_pipe "$child" ||
      { trap_blockers+=("$child") && choose_foreground "$child"; }
  done
}

# Arguments: a shell, and those of its children that are or lead to a receiver.
choose_for_shell() {
  local child
  for child in ${berth_children[$1]-}; do (($# == 1)) || ! reads_pipe "$child" || delivery=indirect; done
  if has_signal "$caught" "$number" && { (($# == 1)) || ! may_catch_without_trap "$1"; }; then
    [[ $signal != INT ]] || ! may_catch_without_trap "$1" || return
    receivers+=("$1")
    (($# > 1)) || choose_foreground "$1"
  elif (($# == 1)); then
    return 1
  elif has_signal "$caught" "$(kill -l "$warning")" && ! has_signal "$caught" "$abort"; then
    # It has yet to run its trap for the warning.
    delivery=indirect
  else
    pause "$@"
  fi
  return 0
}

# Arguments: a process with no handler, and those of its children that are or lead to a receiver.
pause() {
  has_signal "$ignored" "$number" || delivery=indirect paused[$1]=${*:2}
}

# Decides about a process and its descendants, and fails if none of them is to be signalled.
# Arguments: the pid, that of the nearest program above it that is a receiver, and its parent's role.
choose() {
  local pid=$1 above=$2 role argv blocked ignored caught child below=()
  inspect "$pid"
  classify "$pid"
  if [[ $role == launcher ]]; then
    launchers+=("$pid")
    return
  elif [[ $role == program ]] && handles_signal "$pid"; then
    if [[ $3 == program ]] && has_signal "$caught" "$stkflt"; then
      # A helper written in Go, as wandb's is, catches every signal whether it has a use for it or not.
      [[ $signal != U* ]] || go_helpers+=("$pid")
    elif [[ -z $above ]] || ! is_left_to "$pid" "$above"; then
      receivers+=("$pid")
      above=$pid
    fi
  elif ! has_signal "$caught" "$number" && ! has_signal "$ignored" "$number"; then
    spared+=("$pid")
  fi
  for child in ${berth_children[pid]-}; do choose "$child" "$above" "$role" && below+=("$child"); done
  case $role in
    supervisor) supervisors+=("$pid") ;;
    shell)
      choose_for_shell "$pid" "${below[@]}"
      return
      ;;
    # torchrun must go on serving its ranks.
    bystander) ((${#below[@]} == 0)) || delivery=indirect ;;
    program)
      [[ $above != "$pid" ]] || return 0
      ((${#below[@]} == 0)) || [[ -n $above ]] || pause "$pid" "${below[@]}"
      ;;
  esac
  ((${#below[@]}))
}

# Sets these for the family that berth_find_tree found:
#   receivers    get the signal
#   go_helpers      get it too, but do not count as having handled it
#   spared       would die of it
#   supervisors  are Berth's own, and are only told that the command has been signalled
#   launchers    are the scheduler's, and run programs that are no descendants of theirs
#   paused       shells and drivers with no handler, each with the children that lead to a receiver
#   trap_blockers   keep a shell from running its trap
#   way          "indirect" if the command's exit code need not be that of a receiver
choose_receivers() {
  local pid number quit=3 abort=6 stkflt=16
  number=$(kill -l "$signal")
  receivers=() go_helpers=() spared=() supervisors=() launchers=() paused=() trap_blockers=() delivery=direct
  for pid in "${berth_tree_roots[@]}"; do choose "$pid" '' ''; done
} 2>/dev/null
