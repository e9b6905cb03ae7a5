# shellcheck shell=bash disable=SC2154,SC2329,SC2317
# The holder: the command of an allocation's batch job. It starts the user's commands as its own children, so that
# they have the job's GPUs, and exits after $berth_idle seconds without use. command/request.sh writes orders to the
# FIFO "orders" in the spool folder: "start KEY ..." and "kill PID". A supervisor writes "end PID" there,
# and a little later "spare".
# Holder.java puts command/supervise.sh before this, and sets $berth_run, $berth_idle, $berth_idle_text and $berth_tick.
. ../rundir/refresh.sh # included
. ../wrapper/marker.sh # included

unset BERTH_ATTEMPT BERTH_REASON_FILE
export BERTH_METRICS=$berth_run/metrics.jsonl
berth_job=$berth_run

berth_leave() {
  local renamed=$berth_spool.$RANDOM$RANDOM
  trap '' TERM
  kill 0
  # Each supervisor has the FIFO open until its command has ended, so end-of-file means that all have.
  exec 4<"$berth_spool/orders" 3>&-
  # The folder goes before the slowest have ended, since the scheduler's KILL may come within 5 seconds.
  while read -r -t 2 -u 4 _; do :; done
  # A request must find the folder whole or gone. In a half-empty one it would fail with no word of the reason.
  mv "$berth_spool" "$renamed"
  rm -rf "$berth_spool" "$renamed"
  while read -r -t 2 -u 4 _; do :; done
  [[ ! -e $berth_spool && ! -e $renamed ]] || rm -rf "$berth_spool" "$renamed"
}

# Checks that the folder has room, and reserves 256 KB, so that a command can still start to clean up a full disk.
berth_reserve_space() {
  printf '%262144s' '' >"$berth_spool/reserve" && [[ -s $berth_spool/reserve ]]
}

# Tells whether a command runs, or there was other use since the last tick. A service, such as Jupyter, counts only
# while it writes to its standard output.
berth_is_in_use() {
  local pid file alive=' '
  for pid in $berth_supervisors; do
    ! kill -0 "$pid" || alive+="$pid "
  done
  berth_supervisors=$alive
  [[ $berth_supervisors == ' ' ]] || return 0
  berth_refresh "$berth_run"
  ! read -r _ <"$berth_run/attended" || { : >"$berth_run/attended" && return 0; }
  # File times may be in whole seconds, so a tie counts as use.
  for file in "$berth_spool/active" "$berth_spool"/service-*.out; do
    [[ ! -e $file || $berth_spool/looked -nt $file ]] || return 0
  done
  return 1
}

# Starting a supervisor and its copiers is most of what a short command costs. A client numbers its commands, so
# while none runs, the holder starts a spare for the next number. It gets its order through the FIFO "spare".
berth_start_spare() {
  [[ $berth_supervisors == ' ' && -n $berth_next_key && -z $berth_spare_key && -p $berth_spool/spare ]] || return 0
  { berth_supervise "$berth_next_key" >/dev/null & } 4<>"$berth_spool/spare" || return
  berth_spare=$! berth_spare_key=$berth_next_key
  disown
}

# Arguments: the key, and the rest of berth_supervise's in one word.
berth_start_command() {
  local berth_supervisor=$berth_spare
  if [[ $1 == "$berth_spare_key" && -p $berth_spool/spare ]] && kill -0 "$berth_spare"; then
    echo "$2" 1<>"$berth_spool/spare"
  else
    # Under a limit on processes, this command may need those of the spare.
    [[ -z $berth_spare_key ]] || kill -KILL "$berth_spare"
    # shellcheck disable=SC2086 # The details are plain words.
    berth_supervise "$1" $2 >/dev/null &
    berth_supervisor=$!
    disown
  fi
  berth_spare_key=
  [[ $1 == service-* ]] || berth_supervisors+="$berth_supervisor " berth_next_key=${1%-*}-$((${1##*-} + 1))
}

for berth_base in "${TMPDIR:-/tmp}" /tmp /dev/shm "$berth_run"; do
  berth_spool=$(mktemp -d "$berth_base/berth-node.XXXXXX") || continue
  berth_reserve_space && break
  rm -rf "$berth_spool"
done 2>/dev/null
[[ -d $berth_spool ]] || {
  berth_mark note "${TMPDIR:+$TMPDIR, }/tmp and /dev/shm on $HOSTNAME are full"
  exit 1
}
mkfifo "$berth_spool/orders" "$berth_spool/spare" "$berth_spool/nap" && exec 3<>"$berth_spool/orders" || exit
# Both the scheduler and the wrapper send TERM, and the second must not interrupt the clean-up.
trap 'trap "" TERM HUP; exit 143' TERM HUP
# This trap comes second, for the reason that command/supervise.sh gives.
trap berth_leave EXIT
echo $$ >"$berth_spool/holder"
: >"$berth_spool/looked"
berth_mark holder "$berth_spool" || exit

# The idle check is driven by "tick" orders, because a timeout on "read" could drop half of a real order.
while :; do sleep "$berth_tick"; echo tick; done >&3 &
berth_supervisors=' ' berth_last_use=$SECONDS berth_next_key='' berth_spare_key='' berth_spare=''
while read -r -u 3 berth_order berth_subject berth_details; do
  case $berth_order in
    start) berth_start_command "$berth_subject" "$berth_details" ;;
    kill) kill -USR1 "$berth_subject" ;;
    end) berth_supervisors=${berth_supervisors/ $berth_subject / } ;;
    spare) berth_start_spare ;;
    tick)
      [[ -p $berth_spool/orders ]] || { berth_mark note "its folder $berth_spool on the node was removed"; exit 1; }
      # The pid of a spare that was killed may be given to another process.
      kill -0 "$berth_spare" || berth_spare_key=
      ! berth_is_in_use || berth_last_use=$SECONDS
      : >"$berth_spool/looked"
      if ((SECONDS - berth_last_use > berth_idle)) && [[ ! -e $berth_run/detached ]]; then
        berth_mark note "it was idle for $berth_idle_text, the profile's idleTimeout"
        exit 0
      fi
      continue
      ;;
  esac
  berth_last_use=$SECONDS
done 2>/dev/null
