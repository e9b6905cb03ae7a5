# shellcheck shell=bash disable=SC2154
# Signals the processes of a command that can use the signal, on every node, and stays until they
# have ended.
# Arguments: the job's warning signal; the signals to try in turn, with commas between, of which
# "all" is TERM for every process; then the pids that the command starts from.
# Prints for each node and try "SIGNAL direct", "SIGNAL indirect", "SIGNAL nobody" or "TERM all".
. ./processes.sh # included
. ./receivers.sh # included

warning=$1 tries=$2
shift 2
# A scheduler's signal may reach every process of the job.
trap '' TERM PIPE

signal_everyone() {
  local pid
  echo 'TERM all'
  for pid in "${berth_tree[@]}"; do
    [[ " ${supervisors[*]} " == *" $pid "* ]] || { kill -TERM "$pid" && kill -CONT "$pid"; }
  done
}

# A shell or driver must not go on to its next line as if the program had finished. Nor may it end
# before the program has, since srun and torchrun would take that for the end of the task.
end_paused() {
  local parent
  for parent in "${!paused[@]}"; do
    # shellcheck disable=SC2086
    ! berth_find_alive ${paused[parent]} || continue
    # This gives tee the time for its last lines.
    sleep 0.3
    kill -TERM "$parent" && kill -CONT "$parent"
    unset 'paused[parent]'
  done
}

# What was spared the signal has nothing to save, and would keep the job on its node.
await_receivers() {
  while berth_find_alive "${receivers[@]}" "${!paused[@]}" "$1"; do
    end_paused
    berth_find_alive "${spared[@]}"
    spared=("${berth_alive[@]}")
    sleep 0.2
  done
  berth_find_alive "${spared[@]}" && sleep 1 && kill -KILL "${berth_alive[@]}"
}

berth_find_tree "$@"
for signal in ${tries//,/ }; do
  [[ $signal != all ]] || break
  choose_receivers
  ((${#receivers[@]} + ${#launchers[@]} == 0)) || break
  ((${#berth_tree[@]} == 0)) || echo "$signal nobody"
done

{
  # URG harms no process, not even one that a supervisor has only just forked.
  kill -URG "${supervisors[@]}"
  kill -s "$signal" "${go_helpers[@]}"
  if [[ $signal == all ]]; then
    signal_everyone
  elif ((${#receivers[@]} + ${#launchers[@]})); then
    ((${#receivers[@]} == 0)) || echo "$signal $delivery"
    ((${#receivers[@]})) || [[ $delivery == direct ]] || echo "steps indirect"
    kill -STOP "${!paused[@]}"
    kill -s "$signal" "${receivers[@]}"
    # An earlier signal may have had one of them paused.
    kill -CONT "${receivers[@]}"
    kill -TERM "${trap_blockers[@]}"
    ((${#launchers[@]} == 0)) || bash "$BERTH_STEPS" signal "$signal" bash "$0" "$warning" "$tries" &
    await_receivers "$1"
    wait
  fi
} 2>/dev/null
exit 0
