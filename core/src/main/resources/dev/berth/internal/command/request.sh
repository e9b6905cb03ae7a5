# shellcheck shell=bash disable=SC2154
# Serves one request about a command. Each is safe to repeat. Where a holder runs, it starts the
# command; on a login node this does.
# Arguments: the action, the spool folder, the command's key, and the action's own.
berth_action=$1 berth_spool=$2 berth_files=$2/$3 berth_key=$3
# The session's folder and slot tell this request from every other that is under way.
berth_tag=${berth_tmp##*.}-$berth_slot
shift 3
# A holder that leaves takes its folder away under a request.
trap '(($? == 0)) || [[ -d $berth_spool || ${berth_spool##*/} != berth-node.* ]] || exit 66' EXIT

berth_read_state() {
  berth_supervisor='' berth_started='' berth_ended=''
  { read -r berth_supervisor && read -r berth_started && read -r berth_ended; } \
    2>/dev/null <"$berth_files.state" || berth_ended=
}

# A process in another PID namespace cannot be seen from here, and then neither can the holder.
berth_supervisor_is_gone() {
  local holder=$$
  [[ ! -f $berth_spool/holder ]] || read -r holder <"$berth_spool/holder"
  [[ -n $berth_supervisor ]] && ! kill -0 "$berth_supervisor" && kill -0 "$holder"
} 2>/dev/null

# A size costs a process, so files that are older than this request's last look are passed over.
# Arguments: standard output's offset and limit, then standard error's.
berth_has_new_output() {
  local seen=$berth_spool/seen-$berth_tag
  [[ -z $looked || ! $seen -nt $berth_files.out || ! $seen -nt $berth_files.err ]] || return 1
  looked=yes
  : >"$seen"
  [[ $2 != 0 && -s $berth_files.out ]] && (($(wc -c <"$berth_files.out") > $1)) && return
  [[ $4 != 0 && -s $berth_files.err ]] && (($(wc -c <"$berth_files.err") > $3))
}

# Waits a minute at most. Arguments: "start", "output" or "end", then the two ranges.
berth_await() {
  local until=$1 wake=wake-$berth_tag deadline=$((SECONDS + 60)) naps=(2) nap=0 looked='' waiters=''
  shift
  [[ -p $berth_spool/$wake ]] || mkfifo "$berth_spool/$wake" || return
  exec 7<>"$berth_spool/$wake"
  # Following a command for a day must not make its list long.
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

# Prints the host and the state on one line, and then the two ranges.
# Arguments: what to wait for or "nothing", then the ranges.
berth_report() {
  local lost=''
  [[ $1 == nothing ]] || berth_await "$@"
  berth_read_state
  [[ -n $berth_ended ]] || ! berth_supervisor_is_gone || { berth_read_state && lost=orphaned; }
  [[ -d $berth_spool ]] || lost=absent
  echo "$HOSTNAME ${berth_ended:-${lost:-${berth_started:-waiting}}}"
  berth_range "$berth_files.out" "$2" "$3" && berth_range "$berth_files.err" "$4" "$5"
}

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

# Arguments: "holder" or "login", the script, the secrets, then berth_supervise's last three.
berth_launch() {
  local berth_script=$berth_files.$berth_tag
  printf %s "$2" 2>/dev/null >"$berth_script.sh" ||
    { rm -f "$berth_spool/reserve" && printf %s "$2" >"$berth_script.sh"; } || exit
  [[ -z $3 ]] || printf %s "$3" >"$berth_script.secrets" || exit
  [[ $5 != fixed ]] || cat >"$berth_script.stdin" || exit
  if [[ $1 == holder ]]; then
    echo "start $berth_key $berth_tag $4 $5 $6" 1<>"$berth_spool/orders"
  else
    # A bash that cannot fork sends TERM to its process group, which must not hold the supervisor.
    set -m
    berth_supervise "$berth_key" "$berth_tag" "$4" "$5" "$6" </dev/null >/dev/null 2>&1 &
    set +m
  fi
}

case $berth_action in
  # Arguments: the host that an earlier copy of this request went to or "", launch's, report's.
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
  # Argument: the piece's number. Prints "closed" if nobody reads any more, or "full" to be retried.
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
  # Arguments: the keys whose files may go.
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
    rm -rf "$berth_spool"
    ;;
esac
