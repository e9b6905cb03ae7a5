# shellcheck shell=bash disable=SC2154
# Carries a process's input and output in requests, through two FIFOs. Opening a FIFO for both
# directions first keeps the one-way open that follows from blocking.
# Arguments: the action, the relay's number, and for "open" the code to run.
berth_relay=$berth_tmp/relay.$2
# The session may have moved to another folder since the relay was opened.
for berth_folder in "${berth_folders[@]}"; do
  [[ ! -d $berth_folder/relay.$2 ]] || berth_relay=$berth_folder/relay.$2
done
case $1 in
  open)
    mkdir "$berth_relay" && mkfifo "$berth_relay/in" "$berth_relay/out" || exit
    # shellcheck disable=SC2094
    exec 7<>"$berth_relay/in" 3<"$berth_relay/in" 4>"$berth_relay/in" 7<>"$berth_relay/out" 5<"$berth_relay/out" 6>"$berth_relay/out" 7>&-
    # These take their space now, since a relay whose ids are not recorded could never be ended.
    echo >"$berth_relay/pid" && printf ' ' >"$berth_relay/input-keeper" || exit
    set -m
    {
      # These two hold the FIFOs open between requests.
      sleep 100000000 3<&- 5<&- 6>&- &
      echo $! 1<>"$berth_relay/input-keeper"
      disown
      sleep 100000000 3<&- 4>&- 6>&- &
      disown
      exec <&3 >&6 2>"$berth_relay/err" 3<&- 4>&- 5<&- 6>&-
      eval "$3"
    } </dev/null >/dev/null 2>&1 &
    echo $! 1<>"$berth_relay/pid"
    ;;
  write)
    # shellcheck disable=SC2094
    [[ -p $berth_relay/in ]] && exec 3<>"$berth_relay/in" 4>"$berth_relay/in" 3>&- && exec cat >&4
    ;;
  end-input)
    until read -r berth_pid <"$berth_relay/input-keeper"; do [[ -d $berth_relay ]] && sleep 0.05 || exit; done
    kill -KILL "$berth_pid"
    ;;
  read)
    # shellcheck disable=SC2094
    [[ -p $berth_relay/out ]] && exec 3<>"$berth_relay/out" <"$berth_relay/out" 3>&- && exec dd bs=262144 count=1 2>/dev/null
    ;;
  errors) tail -c 4096 "$berth_relay/err" ;;
  close)
    read -r berth_pid <"$berth_relay/pid" && kill -- "-$berth_pid"
    rm -rf "$berth_relay"
    ;;
esac
