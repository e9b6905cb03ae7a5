# shellcheck shell=bash disable=SC2154
# Serves one request about a command: start it, report on it, kill it, and so on. Spool.java sends it, joined to
# rundir/range.sh, to a session of transport/agent.sh. Every request is safe to repeat.
# In an allocation it passes orders to the holder, which an earlier release may have started, so the orders and
# the files must keep their form. On a login node it starts the command itself, and is then joined to supervise.sh too.
# Arguments: the action, the spool folder, the command's key, and then the action's own.
berth_action=$1 berth_spool=$2 berth_files=$2/$3 berth_key=$3
# A name that no other running request has, made of the agent's folder and this request's slot in it.
berth_tag=${berth_tmp##*.}-$berth_slot
shift 3
# A holder that exits removes its folder, perhaps during this request. Exit code 66 tells Spool.java so.
[[ ${berth_spool##*/} != berth-node.* ]] || trap '(($? == 0)) || [[ -d $berth_spool ]] || exit 66' EXIT

berth_read_state() {
  berth_supervisor='' berth_started='' berth_ended=''
  { read -r berth_supervisor && read -r berth_started && read -r berth_ended; } \
    2>/dev/null <"$berth_files.state" || berth_ended=
}

# A supervisor in another PID namespace is invisible from here, so it counts as gone only if the holder is visible.
berth_supervisor_is_gone() {
  local holder=$$
  [[ ! -f $berth_spool/holder ]] || read -r holder <"$berth_spool/holder"
  [[ -n $berth_supervisor ]] && ! kill -0 "$berth_supervisor" && kill -0 "$holder"
} 2>/dev/null

# Tells whether a stream has grown past its offset. wc costs a fork, so it runs only if a file has changed since
# this request last looked. Arguments: stdout's offset and limit, then stderr's.
berth_has_new_output() {
  local seen=$berth_spool/seen-$berth_tag
  [[ -z $looked || ! $seen -nt $berth_files.out || ! $seen -nt $berth_files.err ]] || return 1
  looked=yes
  : >"$seen"
  [[ $2 != 0 && -s $berth_files.out ]] && (($(wc -c <"$berth_files.out") > $1)) && return
  [[ $4 != 0 && -s $berth_files.err ]] && (($(wc -c <"$berth_files.err") > $3))
}

# Waits up to a minute for $1: "start", "output" or "end". The supervisor wakes it through a FIFO when the state
# changes, and output is polled. The other arguments are those of berth_has_new_output.
berth_await() {
  local until=$1 wake=wake-$berth_tag deadline=$((SECONDS + 60)) naps=(2) nap=0 looked='' waiters=''
  shift
  [[ -p $berth_spool/$wake ]] || mkfifo "$berth_spool/$wake" || return
  exec 7<>"$berth_spool/$wake"
  # Register only once, or following a command for a day would make the list very long.
  read -r -d '' waiters <"$berth_files.waiters"
  [[ $waiters$'\n' == *"$wake"$'\n'* ]] || echo "$wake" >>"$berth_files.waiters"
  [[ $until != output ]] || naps=(0.01 0.02 0.02 0.05 0.05 0.1 0.1 0.1 0.1 0.2 0.2 0.2 0.2 0.2 0.5)
  while berth_read_state && [[ -z $berth_ended && -d $berth_spool ]] && ((SECONDS < deadline)); do
    [[ $until != start || -z $berth_started ]] || break
    [[ $until != output ]] || ! berth_has_new_output "$@" || break
    if [[ $until == output ]] && ((!berth_modern)); then
      sleep "${naps[nap]}"
    elif ! read -r -t "${naps[nap]}" -u 7 _ && berth_supervisor_is_gone; then
      break
    fi
    ((nap + 1 == ${#naps[@]})) || nap=$((nap + 1))
  done
} 2>/dev/null

# Prints the host and the state on one line, and then a range of each stream, for CommandStatus.java.
# Arguments: "nothing" or what berth_await is to wait for, then the offsets and limits.
berth_report() {
  local lost=''
  [[ $1 == nothing ]] || berth_await "$@"
  berth_read_state
  [[ -n $berth_ended ]] || ! berth_supervisor_is_gone || { berth_read_state && lost=orphaned; }
  [[ -d $berth_spool ]] || lost=absent
  echo "$HOSTNAME ${berth_ended:-${lost:-${berth_started:-waiting}}}"
  berth_range "$berth_files.out" "$2" "$3" && berth_range "$berth_files.err" "$4" "$5" || return
  # If the folder went meanwhile, output that is missing would pass for none.
  [[ -d $berth_spool || ($lost == absent && -z $berth_ended) ]] || exit 66
}

# A command that has not started yet finds the .kill file, and exits at once.
berth_order_kill() {
  : >"$berth_files.kill"
  berth_read_state
  if [[ -z $berth_started || -n $berth_ended ]]; then
    return 0
  elif [[ -p $berth_spool/orders ]]; then
    echo "kill $berth_supervisor" 1<>"$berth_spool/orders"
  else
    kill -USR1 "$berth_supervisor"
  fi
} 2>/dev/null

# Stores a command and has it started. On a full disk it first frees the space that the holder has reserved.
# Arguments: "holder" or "login", the script, the secrets, then the last three of berth_supervise.
berth_launch() {
  local berth_script=$berth_files.$berth_tag
  printf %s "$2" 2>/dev/null >"$berth_script.sh" ||
    { rm -f "$berth_spool/reserve" && printf %s "$2" >"$berth_script.sh"; } || exit
  [[ -z $3 ]] || printf %s "$3" >"$berth_script.secrets" || exit
  [[ $5 != fixed ]] || cat >"$berth_script.stdin" || exit
  if [[ $1 == holder ]]; then
    echo "start $berth_key $berth_tag $4 $5 $6" 1<>"$berth_spool/orders"
  else
    # The supervisor gets its own process group, since a bash that cannot fork sends TERM to its whole group.
    set -m
    berth_supervise "$berth_key" "$berth_tag" "$4" "$5" "$6" </dev/null >/dev/null 2>&1 &
    set +m
  fi
}

case $berth_action in
  # Arguments: the host that an earlier copy of this request went to or "", then berth_launch's and berth_report's.
  # A repeat that reaches another login node reports "absent", so that the command does not run twice.
  start)
    if [[ $2 == login && (-z $1 || $1 == "$HOSTNAME") && ! -d $berth_spool ]]; then
      mkdir -m 700 "$berth_spool" 2>/dev/null || [[ -d $berth_spool ]] || mkdir -m 700 "$berth_spool" || exit
    fi
    if [[ ! -O $berth_spool || (! -e $berth_files.state && -n $1 && $1 != "$HOSTNAME") ]]; then
      printf '%s absent\n0 0 0\n0 0 0\n' "$HOSTNAME"
    else
      [[ -e $berth_files.state ]] || berth_launch "${@:2:6}"
      berth_report "${@:8}"
    fi
    ;;
  report)
    if [[ -e $berth_files.state ]]; then berth_report "$@"; else printf '%s absent\n0 0 0\n0 0 0\n' "$HOSTNAME"; fi
    ;;
  kill) berth_order_kill || : ;;
  # Stores standard input as piece number $1, unless four pieces are unread. Prints "closed" if the command has
  # ended, or "full" if the client is to send the piece again.
  input)
    for ((naps = 0; naps < 600; naps++)); do
      berth_read_state
      [[ -n $berth_supervisor && -z $berth_ended ]] || exec echo closed
      next=0
      [[ ! -s $berth_files.next ]] || read -r next <"$berth_files.next"
      (($1 >= next)) || exit 0
      if (($1 < next + 4)); then
        cat >"$berth_files.$berth_tag.piece" && mv -f "$berth_files.$berth_tag.piece" "$berth_files.in.$1" || exit
        [[ ! -p $berth_files.feed ]] || echo 1<>"$berth_files.feed"
        exit 0
      fi
      sleep 0.05
    done
    echo full
    ;;
  # Removes the files of finished commands. Arguments: their keys.
  forget)
    files=()
    for berth_key; do files+=("$berth_spool/$berth_key".*); done
    rm -f "${files[@]}"
    ;;
  services)
    for file in "$berth_spool"/service-*.state; do
      berth_files=${file%.state}
      berth_read_state
      [[ -z $berth_started || -n $berth_ended ]] || echo "${berth_files##*/service-}"
    done
    ;;
  touch) echo >"$berth_spool/active" ;;
  # Kills what still runs on a login node, and removes the folder.
  clear)
    for file in "$berth_spool"/*.state; do
      berth_files=${file%.state}
      berth_order_kill
    done
    # A report must find the folder whole or gone, or output that was removed first would pass for none.
    renamed=$berth_spool.$RANDOM$RANDOM
    mv "$berth_spool" "$renamed" 2>/dev/null
    rm -rf "$berth_spool" "$renamed"
    ;;
esac
