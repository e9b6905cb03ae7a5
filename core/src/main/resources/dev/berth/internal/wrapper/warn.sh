# shellcheck shell=bash disable=SC2154
# Signals those processes of a resumable job that handle the signal, on every node, and waits until they have ended.
# stopping.sh runs it from the run directory, and it runs itself on the other nodes through $BERTH_STEPS.
# Arguments: the job's warning signal; the signals to try until one has a receiver, with commas between, where
# "all" means TERM for every process; then the pids at the top of the command.
# Prints a line for each node and signal tried: "SIGNAL direct" or "SIGNAL indirect" (see "delivery" in
# receivers.sh), "SIGNAL nobody" or "TERM all".
. ./processes.sh # included
. ./receivers.sh # included

warning=$1 tries=$2
shift 2
# A scheduler's TERM may reach every process of the job, this one included.
trap '' TERM PIPE

signal_everyone() {
  local pid
  echo 'TERM all'
  for pid in "${berth_tree[@]}"; do
    [[ " ${supervisors[*]} " == *" $pid "* ]] || { kill -TERM "$pid" && kill -CONT "$pid"; }
  done
}

# Ends each paused shell or driver whose program has exited. Left running, it would go on to its next line as if the
# program had finished. Ended any earlier, srun and torchrun would take that for the end of the task.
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

# Waits for the receivers and for process $1. It then kills the spared processes that are left, since they have
# nothing to save and would keep the job on its node.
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
  # URG is ignored by default, so it cannot kill a child that a supervisor has just forked under its own name.
  kill -URG "${supervisors[@]}"
  kill -s "$signal" "${go_helpers[@]}"
  if [[ $signal == all ]]; then
    signal_everyone
  elif ((${#receivers[@]} + ${#launchers[@]})); then
    ((${#receivers[@]} == 0)) || echo "$signal $delivery"
    ((${#receivers[@]})) || [[ $delivery == direct ]] || echo "steps indirect"
    kill -STOP "${!paused[@]}"
    kill -s "$signal" "${receivers[@]}"
    # An earlier run of this script may have paused one of them.
    kill -CONT "${receivers[@]}"
    kill -TERM "${trap_blockers[@]}"
    ((${#launchers[@]} == 0)) || bash "$BERTH_STEPS" signal "$signal" bash "$0" "$warning" "$tries" &
    await_receivers "$1"
    wait
  fi
} 2>/dev/null
exit 0
