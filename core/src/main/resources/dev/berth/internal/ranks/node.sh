# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# Runs the ranks of one node. leader.sh includes it, and calls berth_run_node on each node. Orders from the leader come
# on standard input, and messages go to standard output, in lines short enough that no pipe or srun splits one.
#   Orders:    input BASE64 | start ADDRESS PORT COUNT... | signal NAME | end
#   Messages:  node NODE COUNT ADDRESS PORT | exit RANK CODE HOST | terminated
#              o RANK TEXT for a line of stdout, and O for a part of one that goes on; e and E for stderr
# Its variables start with berth_, so that the ranks get the login's variables unchanged.

berth_signals='HUP INT QUIT TERM USR1 USR2'

# Prints a free port for MASTER_PORT, below the ephemeral range, so that no outgoing connection takes it first.
berth_free_port() {
  local berth_port berth_hex
  until
    berth_port=$((20000 + RANDOM % 10000))
    printf -v berth_hex %04X "$berth_port"
    ! grep -qs ":$berth_hex " /proc/net/tcp /proc/net/tcp6
  do :; done
  echo "$berth_port"
}

# Turns a rank's stdout or stderr into messages. Arguments: "o O" or "e E".
berth_send_stream() {
  local LC_ALL=C berth_text berth_longest=480
  # shellcheck disable=SC2064,SC2086
  trap '' $berth_signals
  while IFS= read -r -n $berth_longest berth_text; do
    [[ $berth_text != *$'\4' || ! -e $berth_files.ended ]] || break
    if ((${#berth_text} < berth_longest)); then
      printf '%s\n' "$1 $berth_rank $berth_text"
    else
      printf '%s\n' "$2 $berth_rank $berth_text"
    fi
  done <"$berth_files.$1"
  printf '%s\n' "$2 $berth_rank ${berth_text%$'\4'}"
}

# Exports each NAME=VALUE unless the command sets that name, and lists the name for a container to take in.
berth_set_default() {
  local berth_pair
  for berth_pair; do
    [[ " $berth_own_variables " == *" ${berth_pair%%=*} "* ]] || export "${berth_pair?}"
    export BERTH_VARIABLES+=" ${berth_pair%%=*}"
  done
}

berth_become_rank() {
  set +m
  berth_set_default MASTER_ADDR="$berth_address" MASTER_PORT="$berth_port" NODE_RANK="$berth_node"
  if [[ $berth_each == gpu ]]; then
    berth_set_default RANK="$berth_rank" WORLD_SIZE="$berth_world" LOCAL_RANK="$berth_local" \
      LOCAL_WORLD_SIZE="$berth_count"
  else
    # torchrun takes the defaults of its options from these.
    berth_set_default PET_NNODES="$BERTH_NODES" PET_NODE_RANK="$berth_node" \
      PET_MASTER_ADDR="$MASTER_ADDR" PET_MASTER_PORT="$MASTER_PORT"
  fi
  # Ranks would repeat each other's steps, and appends from two nodes overwrite each other on NFS.
  [[ $berth_rank == 0 || ${BERTH_METRICS-} != *.jsonl ]] ||
    berth_set_default BERTH_METRICS="${BERTH_METRICS%.jsonl}.rank-$berth_rank.jsonl"
  BERTH_TASKS=$berth_count
  . ../environment/variables.sh # included
  . ../environment/threads.sh # included
  exec -- "$@"
}

# Runs one rank in a process group of its own, and reports its end after the last of its output.
berth_run_rank() {
  local berth_files=$berth_folder/$berth_local berth_pid berth_code berth_senders berth_nap
  set +m
  # shellcheck disable=SC2064,SC2086
  trap : $berth_signals
  mkfifo "$berth_files".{o,e} || { echo "exit $berth_rank 1 $HOSTNAME" && return; }
  berth_send_stream o O &
  berth_senders=$!
  berth_send_stream e E &
  berth_senders+=" $!"
  set -m
  berth_become_rank "$@" >"$berth_files.o" 2>"$berth_files.e" <"$berth_folder/input" &
  berth_pid=$!
  set +m
  echo "$berth_pid" >"$berth_files.group"
  while kill -0 "$berth_pid"; do wait "$berth_pid"; done
  wait "$berth_pid"
  berth_code=$?
  # Forget an empty process group, since its id may be reused while the other ranks still run.
  kill -0 -- "-$berth_pid" || : >"$berth_files.group"
  # shellcheck disable=SC2086
  for ((berth_nap = 0; berth_nap < 50; berth_nap++)); do kill -0 $berth_senders && sleep 0.02 || break; done
  # A process that the rank left running may keep the streams open, so a line with Ctrl-D tells the senders to stop.
  : >"$berth_files.ended"
  printf '\4\n' 1<>"$berth_files.o"
  printf '\4\n' 1<>"$berth_files.e"
  until wait; do :; done
  echo "exit $berth_rank $berth_code $HOSTNAME"
} 2>/dev/null

# Sets berth_world to the count of all ranks, and berth_first to this node's first. Arguments: each node's count.
berth_number_ranks() {
  local berth_index=0 berth_size
  berth_world=0
  for berth_size; do
    ((berth_index++ != berth_node)) || berth_first=$berth_world
    berth_world=$((berth_world + berth_size))
  done
}

berth_start_ranks() {
  set -m
  for ((berth_local = 0; berth_local < berth_count; berth_local++)); do
    berth_rank=$((berth_first + berth_local))
    berth_run_rank "$@" </dev/null &
  done
  set +m
  berth_started=$berth_count
}

berth_rank_groups() { cat -- "$berth_folder"/*.group 2>/dev/null; }

berth_signal_ranks() {
  local berth_group berth_found=1
  for berth_group in $(berth_rank_groups); do kill -s "$1" -- "-$berth_group" && berth_found=0; done
  return $berth_found
} 2>/dev/null

# Ends this node's ranks and all that they started. Argument: the tenths of a second between TERM and KILL.
berth_end_ranks() {
  local berth_nap berth_before
  # A rank that has only just started may not have written its process group's id yet.
  for ((berth_local = 0; berth_local < berth_started; berth_local++)); do
    for ((berth_nap = 0; berth_nap < 100; berth_nap++)); do
      [[ ! -e $berth_folder/$berth_local.group ]] && sleep 0.05 || break
    done
  done
  if berth_signal_ranks 0; then
    # shellcheck disable=SC2046
    berth_find_tree $(berth_rank_groups)
    berth_before=("${berth_tree[@]}")
    (($1 == 0)) || berth_signal_ranks TERM
    for ((berth_nap = 0; berth_nap < $1; berth_nap++)); do berth_signal_ranks 0 && sleep 0.1 || break; done
    berth_find_alive "${berth_before[@]}"
    # shellcheck disable=SC2046
    berth_kill_tree $(berth_rank_groups) "${berth_alive[@]}"
  fi
  until wait; do :; done 2>/dev/null
  rm -rf -- "$berth_folder"
}

# Arguments: the program and its arguments.
berth_run_node() {
  local berth_order berth_words berth_grace_tenths=0
  berth_node=${BERTH_NODE_RANK:-0} berth_count=1 berth_started=0
  [[ $berth_each != gpu ]] || berth_count=${BERTH_GPUS:-0}
  ((berth_count > 0)) || berth_fail "onEachGpu() found no GPU on $HOSTNAME. Ask for some with gpu(n)."
  berth_refresh "$berth_directory"
  cd -- "$berth_directory" ||
    berth_fail "cannot run in $berth_directory on $HOSTNAME. Use a folder that the nodes share."
  berth_make_folder
  : >"$berth_folder/input" || exit
  # A scheduler that signals this process signals the ranks too, so nothing is forwarded.
  trap 'echo terminated' TERM
  trap : HUP INT USR1 USR2 PIPE
  if ((berth_node > 0)); then
    echo "node $berth_node $berth_count"
  else
    berth_address=127.0.0.1
    ((BERTH_NODES == 1)) || berth_address=$(uname -n)
    echo "node 0 $berth_count $berth_address $(berth_free_port)"
  fi
  while read -r berth_order berth_words; do
    case $berth_order in
      input) base64 -d <<<"$berth_words" >"$berth_folder/input" || exit ;;
      start)
        read -r berth_address berth_port berth_words <<<"$berth_words"
        # shellcheck disable=SC2086
        berth_number_ranks $berth_words
        berth_start_ranks "$@"
        ;;
      signal) berth_signal_ranks "$berth_words" ;;
      end) berth_grace_tenths=30 && break ;;
    esac
  done
  # If the input ended with no "end" order, the leader was killed, and the ranks are killed with no grace time.
  berth_end_ranks $berth_grace_tenths
}
