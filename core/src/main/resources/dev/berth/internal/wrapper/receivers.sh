# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# Chooses the receivers of a signal: the processes of a command that handle it, and so can save a checkpoint.
# warn.sh includes it and calls choose_receivers, with the signal's name in $signal and the job's warning signal in
# $warning. "Who gets the warning" in docs/training.md has the rules.

# Tells whether the hexadecimal mask $1 has the bit of signal number $2.
has_signal() { ((0x${1: -8} >> ($2 - 1) & 1)); }

# Reads the command line of process $1 into argv, and its signal masks into blocked, ignored and caught.
inspect() {
  local value status masks='SigBlk:.([0-9a-f]+).SigIgn:.([0-9a-f]+).SigCgt:.([0-9a-f]+)'
  argv=() blocked=00000000 ignored=00000000 caught=00000000
  while IFS= read -r -d '' value; do argv+=("$value"); done <"/proc/$1/cmdline"
  berth_read_whole status <"/proc/$1/status" && [[ $status =~ $masks ]] || return 0
  blocked=${BASH_REMATCH[1]} ignored=${BASH_REMATCH[2]} caught=${BASH_REMATCH[3]}
}

# Sets role for process $1, which must be the one inspected last.
classify() {
  case ${berth_names[$1]}:${argv[0]##*/}:${argv[3]-} in
    *:*:berth-supervisor) role=supervisor ;;
    "${BERTH_STEP_PROGRAM:-/}":*) role=launcher ;;
    # If signalled, these would forward a second copy of the signal, or unmount a container's files.
    timeout:* | starter:* | starter-suid:* | appinit:* | sinit:* | squashfuse* | fuse*) role=relay ;;
    # torchrun would forward the signal to whole process groups, and a DataLoader's worker has nothing to save.
    pt_elastic:* | torchrun:* | pt_data_worker:*) role=bystander ;;
    *:sh:* | *:[bd]ash:* | *:[zkc]sh:* | *:tcsh:* | *:fish:*) role=shell ;;
    *) role=program ;;
  esac
}

# Tells whether process $1 has a handler, or blocks the signal to take it with sigwait. During that wait the kernel
# does not show the signal as blocked, so wchan is read too.
handles_signal() {
  local waits_in=
  if has_signal "$caught" "$number"; then
    # A JVM uses USR2 to suspend its threads, unless _JAVA_SR_SIGNUM is set, and may crash on one from outside.
    [[ $signal != USR2 ]] || ! grep -qs libjvm "/proc/$1/maps" ||
      grep -qs _JAVA_SR_SIGNUM= "/proc/$1/environ"
  else
    read -r waits_in <"/proc/$1/wchan"
    has_signal "$blocked" "$number" || [[ $waits_in == *sigtimedwait* ]]
  fi
}

# Tells whether process $1 is a worker made by fork, or by Python's multiprocessing or joblib.
is_copy_of_parent() {
  local forked_without_exec=0x40
  ((berth_flags[$1] & forked_without_exec)) ||
    grep -qsE 'from multiprocessing\.|popen_loky' "/proc/$1/cmdline"
}

# Tells whether process $1 only waits for its workers to exit, as in join(). Then they hold the state to save.
only_joins_copies() {
  local waits_in='' child
  read -r waits_in <"/proc/$1/wchan"
  [[ $waits_in == do_wait ]] || return
  for child in ${berth_children[$1]-}; do is_copy_of_parent "$child" || return; done
}

# Tells whether to skip process $1 because its ancestor $2 is a receiver. A worker only inherited its handler, so it
# is skipped unless it has joined torch.distributed or opened a GPU. A child that $2 put in another process group,
# as mpirun does, is skipped because $2 forwards signals to it.
is_left_to() {
  if is_copy_of_parent "$1"; then
    ! grep -qsE '^(pt_gloo|pt_nccl|gloo|cuda)' "/proc/$1"/task/*/comm && ! only_joins_copies "$2"
  else
    [[ ${berth_parents[$1]} == "$2" && ${berth_groups[$1]} != "${berth_groups[$2]}" ]]
  fi
}

# Tells whether shell $1 may only seem to have a trap for the signal. Bash catches INT while it waits, and with a trap
# on EXIT it catches every fatal signal, ABRT included. In those cases its script is searched for a trap.
may_catch_without_trap() {
  { [[ $signal == INT ]] || has_signal "$caught" "$abort"; } &&
    ! grep -qsE "trap.*\\b(SIG)?($signal|$number)\\b" "/proc/$1/cmdline" "/proc/$1/fd/255"
}

# Tells whether process $1 takes its input from a pipe that its parent made, as tee does.
reads_pipe() {
  [[ -p /proc/$1/fd/0 && ! /proc/$1/fd/0 -ef /proc/${berth_parents[$1]}/fd/0 ]]
}

# Adds the foreground command of shell $1 to trap_blockers, since a shell runs a trap only once that has ended.
# Background commands are known by ignoring QUIT.
choose_foreground() {
  local child
  for child in ${berth_children[$1]-}; do
    inspect "$child"
    has_signal "$ignored" "$quit" || has_signal "$ignored" "$number" || reads_pipe "$child" ||
      { trap_blockers+=("$child") && choose_foreground "$child"; }
  done
}

# Makes a shell a receiver if it has a trap, or else pauses it above a receiver. Fails if neither applies.
# Arguments: the shell, and those of its children that are receivers or have one below them.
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
    # The shell has a trap for the warning signal that has not run yet, so it is not paused.
    delivery=indirect
  else
    pause "$@"
  fi
  return 0
}

# Adds a process with no handler to "paused". Arguments: as for choose_for_shell.
pause() {
  has_signal "$ignored" "$number" || delivery=indirect paused[$1]=${*:2}
}

# Sorts a process and its descendants into the lists of choose_receivers, and fails if none is to be signalled.
# Arguments: the pid, the pid of the nearest program above it that is a receiver, and its parent's role.
choose() {
  local pid=$1 above=$2 role argv blocked ignored caught child below=()
  inspect "$pid"
  classify "$pid"
  if [[ $role == launcher ]]; then
    launchers+=("$pid")
    return
  elif [[ $role == program ]] && handles_signal "$pid"; then
    if [[ $3 == program ]] && has_signal "$caught" "$stkflt"; then
      # A Go program, such as wandb's helper, catches every signal, even STKFLT, which nothing sends.
      # So its handler does not show that it saves anything.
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
    # torchrun is not paused, since its ranks need it while they save.
    bystander) ((${#below[@]} == 0)) || delivery=indirect ;;
    program)
      [[ $above != "$pid" ]] || return 0
      ((${#below[@]} == 0)) || [[ -n $above ]] || pause "$pid" "${below[@]}"
      ;;
  esac
  ((${#below[@]}))
}

# Sets these for the process tree that berth_find_tree found:
#   receivers      get the signal
#   go_helpers     get it too, but do not count as having handled it
#   spared         do not get it, since it would kill them
#   supervisors    are Berth's own, and get URG to tell them that the command has been signalled
#   launchers      are the scheduler's, such as srun, whose programs run outside this tree
#   paused         shells and drivers with no handler, each with those of its children that lead to a receiver
#   trap_blockers  get TERM, so that the shell above them can run its trap
#   delivery       "direct" if the command's exit code will be a receiver's, and else "indirect"
choose_receivers() {
  local pid number quit=3 abort=6 stkflt=16
  number=$(kill -l "$signal")
  receivers=() go_helpers=() spared=() supervisors=() launchers=() paused=() trap_blockers=() delivery=direct
  for pid in "${berth_tree_roots[@]}"; do choose "$pid" '' ''; done
} 2>/dev/null
