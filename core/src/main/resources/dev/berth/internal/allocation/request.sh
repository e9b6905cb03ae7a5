# shellcheck shell=bash disable=SC2154
# Serves one request about a command. Each is safe to repeat. Where a holder runs, it starts the
# command; on a login node this does.
# Arguments: the action, the spool folder, the command's key, and the action's own.
action=$1 spool=$2 files=$2/$3 key=$3
# The session's folder and slot tell this request from every other that is under way.
tag=${berth_tmp##*.}-$berth_slot
shift 3
# A holder that leaves takes its folder away under a request.
trap '(($? == 0)) || [[ -d $spool || ${spool##*/} != berth-node.* ]] || exit 66' EXIT

read_state() {
  supervisor='' started='' ended=''
  { read -r supervisor && read -r started && read -r ended; } 2>/dev/null <"$files.state" || ended=
}

# A process in another PID namespace cannot be seen from here, and then neither can the holder.
supervisor_is_gone() {
  local holder=$$
  [[ ! -f $spool/holder ]] || read -r holder <"$spool/holder"
  [[ -n $supervisor ]] && ! kill -0 "$supervisor" && kill -0 "$holder"
} 2>/dev/null

# A size costs a process, so files that are older than this request's last look are passed over.
# Arguments: standard output's offset and limit, then standard error's.
has_new_output() {
  local seen=$spool/seen-$tag
  [[ -z $looked || ! $seen -nt $files.out || ! $seen -nt $files.err ]] || return 1
  looked=yes
  : >"$seen"
  [[ $2 != 0 && -s $files.out ]] && (($(wc -c <"$files.out") > $1)) && return
  [[ $4 != 0 && -s $files.err ]] && (($(wc -c <"$files.err") > $3))
}

# Waits a minute at most. Arguments: "start", "output" or "end", then the two ranges.
await() {
  local until=$1 wake=wake-$tag deadline=$((SECONDS + 60)) naps=(2) nap=0 looked='' waiters=''
  shift
  [[ -p $spool/$wake ]] || mkfifo "$spool/$wake" || return
  exec 7<>"$spool/$wake"
  # Following a command for a day must not make its list long.
  read -r -d '' waiters <"$files.waiters"
  [[ $waiters$'\n' == *"$wake"$'\n'* ]] || echo "$wake" >>"$files.waiters"
  [[ $until != output ]] || naps=(0.01 0.02 0.02 0.05 0.05 0.1 0.1 0.1 0.1 0.2 0.2 0.2 0.2 0.2 0.5)
  while read_state && [[ -z $ended && -d $spool ]] && ((SECONDS < deadline)); do
    [[ $until != start || -z $started ]] || break
    [[ $until != output ]] || ! has_new_output "$@" || break
    if [[ $until == output ]] && ((!berth_modern)); then
      sleep "${naps[nap]}"
    elif ! read -r -t "${naps[nap]}" -u 7 _ && supervisor_is_gone; then
      break
    fi
    ((nap + 1 == ${#naps[@]})) || nap=$((nap + 1))
  done
} 2>/dev/null

# Prints the host and the state on one line, and then the two ranges.
# Arguments: what to wait for or "nothing", then the ranges.
report() {
  local lost=''
  [[ $1 == nothing ]] || await "$@"
  read_state
  [[ -n $ended ]] || ! supervisor_is_gone || { read_state && lost=orphaned; }
  [[ -d $spool ]] || lost=absent
  echo "$HOSTNAME ${ended:-${lost:-${started:-waiting}}}"
  berth_range "$files.out" "$2" "$3" && berth_range "$files.err" "$4" "$5"
}

order_kill() {
  : >"$files.kill"
  read_state
  if [[ -z $started || -n $ended ]]; then
    return 0
  elif [[ -p $spool/orders ]]; then
    echo "kill $supervisor" 1<>"$spool/orders"
  else
    kill -USR1 "$supervisor"
  fi
} 2>/dev/null

# Arguments: "holder" or "login", the script, the secrets, then berth_supervise's last three.
launch() {
  local script=$files.$tag
  printf %s "$2" >"$script.sh" || exit
  [[ -z $3 ]] || printf %s "$3" >"$script.secrets" || exit
  [[ $5 != fixed ]] || cat >"$script.stdin" || exit
  if [[ $1 == holder ]]; then
    echo "start $key $tag $4 $5 $6" 1<>"$spool/orders"
  else
    berth_supervise "$key" "$tag" "$4" "$5" "$6" </dev/null >/dev/null 2>&1 &
  fi
}

case $action in
  # Arguments: the host that an earlier copy of this request went to or "", launch's, report's.
  start)
    if [[ $2 == login && (-z $1 || $1 == "$HOSTNAME") && ! -d $spool ]]; then
      mkdir -m 700 "$spool" 2>/dev/null || [[ -d $spool ]] || mkdir -m 700 "$spool" || exit
    fi
    if [[ ! -O $spool || (! -e $files.state && -n $1 && $1 != "$HOSTNAME") ]]; then
      printf '%s absent\n0 0 0\n0 0 0\n' "$HOSTNAME"
    else
      [[ -e $files.state ]] || launch "${@:2:6}"
      report "${@:8}"
    fi
    ;;
  report)
    if [[ -e $files.state ]]; then report "$@"; else printf '%s absent\n0 0 0\n0 0 0\n' "$HOSTNAME"; fi
    ;;
  kill) order_kill || : ;;
  # Argument: the piece's number. Prints "closed" if nobody reads any more, or "full" to be retried.
  input)
    for ((naps = 0; naps < 600; naps++)); do
      read_state
      [[ -n $supervisor && -z $ended ]] || exec echo closed
      next=0
      [[ ! -s $files.next ]] || read -r next <"$files.next"
      (($1 >= next)) || exit 0
      if (($1 < next + 4)); then
        cat >"$files.$tag.piece" && mv -f "$files.$tag.piece" "$files.in.$1" || exit
        [[ ! -p $files.feed ]] || echo 1<>"$files.feed"
        exit 0
      fi
      sleep 0.05
    done
    echo full
    ;;
  # Arguments: the keys whose files may go.
  forget)
    doomed=()
    for key; do doomed+=("$spool/$key".*); done
    rm -f "${doomed[@]}"
    ;;
  services)
    for file in "$spool"/service-*.state; do
      files=${file%.state}
      read_state
      [[ -z $started || -n $ended ]] || echo "${files##*/service-}"
    done
    ;;
  touch) echo >"$spool/active" ;;
  # Kills what still runs on a login node, and removes the folder.
  clear)
    for file in "$spool"/*.state; do
      files=${file%.state}
      order_kill
    done
    rm -rf "$spool"
    ;;
esac
