# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# Runs a command on each node or each GPU. The leader starts this same script on every node, where the part in node.sh
# runs. It joins the ranks' output in whole lines, and ends all ranks when one fails. Ranks.java writes the call.
# Arguments: "leader" or "node"; "node" or "gpu", for what gets a rank; how many processes each rank starts, for
# environment/threads.sh; the names of the variables that the command sets; "input" if the ranks get standard input;
# the folder to run in; then the program and its arguments.
. ../wrapper/processes.sh # included
. ../rundir/refresh.sh # included
. ./node.sh # included

berth_fail() {
  echo "berth: $*" >&2
  exit 1
}

berth_make_folder() {
  berth_folder=$(mktemp -d "${TMPDIR:-/tmp}/berth-ranks.XXXXXX" 2>/dev/null || mktemp -d /tmp/berth-ranks.XXXXXX) ||
    berth_fail "the ranks need a temporary folder on $HOSTNAME. Free some space in /tmp."
}

# Sends an order to every node. A trap may call it during a read that has IFS empty, so it cannot use "$*".
berth_order() { echo "$@" >&3; } 2>/dev/null

# Prints the start of a line that was held back, and then $3. Arguments: the descriptor (1 or 2), the index in
# berth_pending (twice the rank, plus 1 for stderr), and the text.
berth_write() {
  printf '%s%s' "${berth_pending[$2]-}" "$3" >&"$1"
  berth_pending[$2]=
}

# Holds back a part of a line, with the arguments of berth_write. What comes before a carriage return is printed at
# once, so that progress bars show.
berth_buffer_part() {
  local berth_whole=${3%$'\r'?*}
  if [[ $berth_whole == "$3" ]]; then
    berth_pending[$2]+=$3
  else
    berth_write "$1" "$2" "$berth_whole"$'\r'
    berth_pending[$2]=${3:${#berth_whole}+1}
  fi
}

berth_flush_rank() {
  [[ -z ${berth_pending[$1 * 2]-} ]] || berth_write 1 $(($1 * 2)) $'\n'
  [[ -z ${berth_pending[$1 * 2 + 1]-} ]] || berth_write 2 $(($1 * 2 + 1)) $'\n'
}

# Notes that a node is ready, and starts the ranks once all are.
# Arguments: the node's number, its count of ranks, and from node 0 MASTER_ADDR and MASTER_PORT.
berth_on_node() {
  berth_counts[$1]=$2
  berth_running=$((berth_running + $2))
  (($1 > 0)) || berth_master="$3 $4"
  ((${#berth_counts[@]} == BERTH_NODES)) || return 0
  [[ $berth_input != input ]] || berth_order input "$(base64 | tr -d '\n')"
  if [[ -n $berth_signalled ]]; then
    berth_order end
  else
    berth_order start "$berth_master" "${berth_counts[@]}"
  fi
}

# The first rank to fail ends the others, except after a signal, when they may still be saving a checkpoint.
# Arguments: the rank, its exit code and its host.
berth_on_exit() {
  berth_flush_rank "$1"
  berth_running=$((berth_running - 1))
  if (($2 != 0 && berth_code == 0)); then
    berth_code=$2
    [[ -n $berth_signalled ]] || berth_failure="rank $1 on $3 failed with exit code $2"
    [[ -n $berth_signalled ]] || berth_order end
  fi
  ((berth_running > 0)) || berth_order end
}

berth_read_messages() {
  local LC_ALL=C berth_line berth_rank berth_text
  while IFS= read -r -u 4 berth_line; do
    berth_text=${berth_line#* }
    berth_rank=${berth_text%% *}
    # shellcheck disable=SC2086
    case $berth_line in
      'o '*) berth_write 1 $((berth_rank * 2)) "${berth_text#* }"$'\n' ;;
      'e '*) berth_write 2 $((berth_rank * 2 + 1)) "${berth_text#* }"$'\n' ;;
      'O '*) berth_buffer_part 1 $((berth_rank * 2)) "${berth_text#* }" ;;
      'E '*) berth_buffer_part 2 $((berth_rank * 2 + 1)) "${berth_text#* }" ;;
      'node '*) berth_on_node $berth_text ;;
      'exit '*) berth_on_exit $berth_text ;;
      terminated) berth_signalled=yes berth_terminated=yes ;;
      # Anything else is not from node.sh. A site's TaskProlog can print here, for example.
      *) printf '%s\n' "$berth_line" >&2 ;;
    esac
  done
}

berth_launch_nodes() {
  local berth_steps=()
  if ((BERTH_NODES > 1)); then
    [[ -n ${BERTH_STEPS-} ]] ||
      berth_fail "there is no way to the other nodes from here. If an earlier release of Berth" \
        "submitted this job or allocation, submit it again with this one."
    berth_steps=("$BASH" "$BERTH_STEPS" each)
  fi
  berth_make_folder
  mkfifo "$berth_folder"/{orders,messages} || exit
  # srun turns a TERM into KILL for its tasks. Its own process group keeps the command's TERM away from it.
  set -m
  "${berth_steps[@]}" "$BASH" -c "$BASH_EXECUTION_STRING" "$0" node "$@" \
    <"$berth_folder/orders" >"$berth_folder/messages" &
  berth_launcher=$!
  set +m
  exec 3>"$berth_folder/orders" 4<"$berth_folder/messages"
  rm -rf -- "$berth_folder"
}

berth_run_leader() {
  local berth_name berth_status
  berth_counts=() berth_pending=() berth_running=0 berth_code=0
  berth_signalled='' berth_terminated='' berth_failure=''
  # wrapper/warn.sh sends URG when it has signalled the ranks itself.
  trap berth_signalled=yes URG
  berth_launch_nodes "$@"
  trap '' PIPE
  for berth_name in $berth_signals; do
    # shellcheck disable=SC2064
    trap "berth_signalled=yes; berth_order signal $berth_name" "$berth_name"
  done
  berth_read_messages
  wait "$berth_launcher"
  berth_status=$?
  if ((berth_code == 0 && (berth_running > 0 || ${#berth_counts[@]} < BERTH_NODES))); then
    berth_code=$((berth_status ? berth_status : berth_running > 0 ? 143 : 1))
    [[ -n $berth_signalled ]] || berth_failure="the ranks of a node did not start, or were killed"
  fi
  if [[ -n $berth_failure ]]; then
    echo "berth: $berth_failure" >&2
    [[ -z ${BERTH_REASON_FILE-} ]] || echo "$berth_failure" >"$BERTH_REASON_FILE"
  fi
  # Many programs exit with 0 on TERM, which must not count as success.
  [[ -z $berth_terminated ]] || ((berth_code != 0)) || berth_code=143
  exit "$berth_code"
}

berth_each=$2 berth_processes=$3 berth_own_variables=$4 berth_input=$5 berth_directory=$6
export BERTH_NODES=${BERTH_NODES:-1}
if [[ $1 == leader ]]; then berth_run_leader "${@:2}"; else berth_run_node "${@:7}"; fi
