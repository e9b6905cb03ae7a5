# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# Chooses the processes of a command that get a signal: those that can use it, and no others.
# The signal's name is in $signal, and the job's warning in $warning.

shopt -s extglob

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

# Tells whether a process has its handler only as a copy of its parent's. One that has joined a
# distributed run or opened a GPU is a trainer, however it was started.
is_worker() {
  local forked_without_exec=0x40
  ((berth_flags[$1] & forked_without_exec)) ||
    [[ ${argv[*]} == *'from multiprocessing.'@(spawn|forkserver)* || ${argv[*]} == *popen_loky* ]] ||
    return
  ! grep -qsE '^(pt_gloo|pt_nccl|gloo|cuda)' "/proc/$1"/task/*/comm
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
      { in_the_way+=("$child") && choose_foreground "$child"; }
  done
}

# Arguments: a shell, and those of its children that are or lead to a receiver.
choose_for_shell() {
  local child
  if has_signal "$caught" "$number" && { (($# == 1)) || ! may_catch_without_trap "$1"; }; then
    [[ $signal != INT ]] || ! may_catch_without_trap "$1" || return
    receivers+=("$1")
    (($# > 1)) || choose_foreground "$1"
    for child in ${berth_children[$1]-}; do (($# == 1)) || ! reads_pipe "$child" || way=indirect; done
  elif (($# == 1)); then
    return 1
  elif ! has_signal "$ignored" "$number"; then
    way=indirect
    # A shell with a trap for the warning has yet to run it.
    has_signal "$caught" "$(kill -l "$warning")" && ! has_signal "$caught" "$abort" ||
      paused[$1]=${*:2}
  fi
  return 0
}

# Decides about a process and its descendants, and fails if none of them is to be signalled.
# Arguments: the pid, and that of the nearest program above it that is a receiver, if any.
choose() {
  local pid=$1 above=$2 role argv blocked ignored caught child below=()
  inspect "$pid"
  classify "$pid"
  if [[ $role == launcher ]]; then
    launchers+=("$pid")
    return
  elif [[ $role == program ]] && handles_signal "$pid"; then
    # A receiver that gave its child a process group, as mpirun does, passes signals on itself.
    if [[ -z $above ]] || { ! is_worker "$pid" &&
      [[ ${berth_parents[pid]} != "$above" || ${berth_groups[pid]} == "${berth_groups[above]}" ]]; }; then
      receivers+=("$pid")
      above=$pid
    fi
  fi
  for child in ${berth_children[pid]-}; do choose "$child" "$above" && below+=("$child"); done
  case $role in
    supervisor) supervisors+=("$pid") ;;
    shell)
      choose_for_shell "$pid" "${below[@]}"
      return
      ;;
    relay) ;;
    *)
      [[ $above != "$pid" ]] || return 0
      ((${#below[@]} == 0)) || [[ -n $above ]] || way=indirect
      ;;
  esac
  ((${#below[@]}))
}

# Sets these for the family that berth_find_family found:
#   receivers    get the signal
#   supervisors  are Berth's own, and are only told that the command has been signalled
#   launchers    are the scheduler's, and run programs that are no descendants of theirs
#   paused       shells, each with the children that lead to a receiver
#   in_the_way   keep a shell from running its trap
#   way          "indirect" if the command's exit code need not be that of a receiver
choose_receivers() {
  local pid number quit=3 abort=6
  number=$(kill -l "$signal")
  receivers=() supervisors=() launchers=() paused=() in_the_way=() way=direct
  for pid in "${berth_eldest[@]}"; do choose "$pid" ''; done
} 2>/dev/null
