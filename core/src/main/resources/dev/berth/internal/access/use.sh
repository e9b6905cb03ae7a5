# shellcheck shell=bash disable=SC2154
# Tells server.sh whether its sessions are in use. It reads /proc, and finds nothing without it.
. ../wrapper/proc.sh # included
berth_ticks=() berth_starts=() berth_runnable=() berth_written=() berth_terminal_times='' berth_was_computing=''
berth_unseen=''

berth_has_variable() {
  # In a UTF-8 locale, bash takes the NUL after a value in another encoding for a part of a character.
  local LC_ALL=C entry
  while IFS= read -r -d '' entry; do
    [[ $entry != "$2" ]] || return 0
  done <"/proc/$1/environ"
  return 1
}

# A job that was submitted from a session inherits BERTH_SSH too, and may run on this node.
berth_is_of_another_job() {
  local LC_ALL=C entry name
  while IFS= read -r -d '' entry; do
    name=${entry%%=*}
    case $name in
      SLURM_JOB_ID | _CONDOR_SCRATCH_DIR | BERTH_JOB_ID) [[ ${entry#*=} == "${!name-}" ]] || return 0 ;;
    esac
  done <"/proc/$1/environ"
  return 1
}

# Finds the sessions' processes: those whose session id session.sh has recorded, those with this access's BERTH_SSH,
# which a daemon keeps too, and their children. A process that sets its title hides its variables.
# Sets berth_ticks to their CPU times by pid, berth_runnable to those that want a CPU now, berth_copiers to those that
# carry a command's output, and berth_terminals to a path of each terminal.
berth_find_sessions() {
  local path pid line starts=() clocks=() recorded=() ended=()
  berth_ticks=() berth_runnable=() berth_copiers=() berth_terminals=()
  for path in "$berth_folder"/session-[0-9]*; do
    [[ ! -e $path ]] || recorded[${path##*-}]=yes ended[${path##*-}]=$path
  done
  for path in /proc/[0-9]*; do
    { [[ -O $path ]] && berth_read_whole line <"$path/stat"; } || continue
    pid=${path##*/}
    # shellcheck disable=SC2086
    set -- ${line##*) }
    [[ $1 != Z ]] || continue
    [[ ${berth_starts[pid]-} == "${20}" || -n ${starts[$2]-}${berth_starts[$2]-}${recorded[$4]-} ]] ||
      { berth_has_variable "$pid" "BERTH_SSH=${berth_folder##*/}" && ! berth_is_of_another_job "$pid"; } || continue
    unset "ended[$4]"
    starts[pid]=${20} berth_ticks[pid]=$((${12} + ${13} + ${14} + ${15}))
    [[ $1 != R ]] || berth_runnable+=("$pid")
    [[ $line != *' (tee) '* ]] || ! berth_has_variable "$pid" berth_copier=yes || berth_copiers+=("$pid")
    [[ $5 == 0 || ! -c $path/fd/0 || $path/fd/0 -ef /dev/null ]] || berth_terminals[$5]=$path/fd/0
    # The clock in tmux's status line prints for ever. Its panes are terminals of their own.
    [[ $line != *' (tmux: client) '* ]] || clocks+=("$5")
  done
  for pid in "${clocks[@]}"; do unset "berth_terminals[$pid]"; done
  # The id of a session that has ended may be given to another. It takes two looks to tell, since one misses a
  # session whose last process starts a child and exits after /proc was listed.
  for pid in "${!ended[@]}"; do [[ $berth_unseen != *" $pid "* ]] || rm -f "${ended[pid]}"; done
  berth_unseen=" ${!ended[*]} "
  berth_starts=()
  for pid in "${!starts[@]}"; do berth_starts[pid]=${starts[pid]}; done
} 2>/dev/null

# The kernel notes when a terminal was last read and written, to within 8 seconds.
berth_terminal_was_used() {
  local before=$'\n'$berth_terminal_times$'\n' line IFS=$'\n'
  berth_terminal_times=
  ((${#berth_terminals[@]} == 0)) || berth_terminal_times=$(stat -L -c '%d %i %X %Y' "${berth_terminals[@]}")
  for line in $berth_terminal_times; do
    [[ $before == *$'\n'"$line"$'\n'* ]] || return 0
  done
  return 1
} 2>/dev/null

# A single byte does not count, since that is how an editor's script keeps its connection alive.
berth_command_has_printed() {
  local pid counts bytes written=() result=1
  for pid in "${berth_copiers[@]}"; do
    { berth_read_whole counts <"/proc/$pid/io" && [[ $counts =~ wchar:\ ([0-9]+) ]]; } || continue
    bytes=${BASH_REMATCH[1]}
    written[pid]=$bytes
    ((bytes - ${berth_written[pid]:-0} < 2)) || result=0
  done
  berth_written=()
  for pid in "${!written[@]}"; do berth_written[pid]=${written[pid]}; done
  return $result
} 2>/dev/null

# Covers the time since the call before. Computing is a tenth of a CPU at two looks in a row, which the short bursts
# of an idle editor do not reach. A tick is 10 ms.
berth_was_used() {
  local pid before=() computing='' result=1 runnable=" ${berth_runnable[*]} "
  for pid in "${!berth_ticks[@]}"; do before[pid]=${berth_ticks[pid]}; done
  berth_find_sessions
  for pid in "${!berth_ticks[@]}"; do
    (((berth_ticks[pid] - ${before[pid]:-0}) * 100 <= berth_look_millis)) || computing=yes
  done
  # On a crowded node, a process that computes may get less than that.
  for pid in "${berth_runnable[@]}"; do
    [[ $runnable != *" $pid "* ]] || computing=yes
  done
  [[ -z $computing || -z $berth_was_computing ]] || result=0
  berth_was_computing=$computing
  ! berth_terminal_was_used || result=0
  ! berth_command_has_printed || result=0
  return $result
}
