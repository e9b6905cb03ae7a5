# shellcheck shell=bash disable=SC2154,SC2329,SC2317
# Holds an allocation: starts commands as its own children, on orders from a FIFO on its node, and
# leaves after $idle seconds without work. The lines above set $run, $idle, $idle_text and $tick.
id=$BERTH_JOB_ID
unset BERTH_ATTEMPT BERTH_REASON_FILE

mark() {
  echo "$2" >"$run/.$1" && mv -f "$run/.$1" "$run/$1" && echo "$id $1" >>"${run%/*/*}/events"
}

leave() {
  trap '' TERM
  kill 0
  # Each supervisor holds the FIFO open until its command has gone.
  exec 4<"$spool/orders" 3>&-
  while read -r -t 4 -u 4 _; do :; done
  rm -rf "$spool"
}

# A service counts as work only while it writes to its standard output.
is_in_use() {
  local pid file alive=' '
  for pid in $busy; do
    ! kill -0 "$pid" || alive+="$pid "
  done
  busy=$alive
  [[ $busy == ' ' ]] || return 0
  [[ ! -s $run/attended ]] || { : >"$run/attended" && return 0; }
  # Times may be in whole seconds, so a tie counts as use.
  for file in "$spool/active" "$spool"/service-*.out; do
    [[ ! -e $file || $spool/looked -nt $file ]] || return 0
  done
  return 1
}

for base in "${TMPDIR:-/tmp}" /tmp /dev/shm "$run"; do
  spool=$(mktemp -d "$base/berth-node.XXXXXX" 2>/dev/null) && break
done
mkfifo "$spool/orders" && exec 3<>"$spool/orders" || exit
trap leave EXIT
# TERM comes from both the scheduler and the wrapper, and the second must not cut the cleaning short.
trap 'trap "" TERM HUP; exit 143' TERM HUP
echo $$ >"$spool/holder"
: >"$spool/looked"
mark holder "$spool" || exit

# A timeout on "read" could strike in the middle of an order.
while :; do sleep "$tick"; echo tick; done >&3 &
busy=' ' last_use=$SECONDS
while read -r -u 3 order subject details; do
  case $order in
    start)
      # shellcheck disable=SC2086 # The details are plain words.
      berth_supervise "$subject" $details >/dev/null &
      [[ $subject == service-* ]] || busy+="$! "
      disown
      ;;
    kill) kill -USR1 "$subject" ;;
    end) busy=${busy/ $subject / } ;;
    tick)
      [[ -p $spool/orders ]] || { mark note "its folder $spool on the node was removed"; exit 1; }
      ! is_in_use || last_use=$SECONDS
      : >"$spool/looked"
      if ((SECONDS - last_use > idle)) && [[ ! -e $run/detached ]]; then
        mark note "it was idle for $idle_text, the profile's idleTimeout"
        exit 0
      fi
      continue
      ;;
  esac
  last_use=$SECONDS
done 2>/dev/null
