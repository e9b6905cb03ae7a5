# shellcheck shell=bash disable=SC2154
# Carries a process's input and output in requests, through two FIFOs. Opening a FIFO for both
# directions first keeps the one-way open that follows from blocking.
# Arguments: the action, the relay's number, and for "open" the code to run.
relay=$berth_tmp/relay.$2
case $1 in
  open)
    mkdir "$relay" && mkfifo "$relay/in" "$relay/out" || exit
    # shellcheck disable=SC2094
    exec 7<>"$relay/in" 3<"$relay/in" 4>"$relay/in" 7<>"$relay/out" 5<"$relay/out" 6>"$relay/out" 7>&-
    set -m
    {
      # These two hold the FIFOs open between requests.
      sleep 100000000 3<&- 5<&- 6>&- &
      echo $! >"$relay/input-keeper"
      disown
      sleep 100000000 3<&- 4>&- 6>&- &
      disown
      exec <&3 >&6 2>"$relay/err" 3<&- 4>&- 5<&- 6>&-
      eval "$3"
    } </dev/null >/dev/null 2>&1 &
    echo $! >"$relay/pid"
    ;;
  write)
    # shellcheck disable=SC2094
    [[ -p $relay/in ]] && exec 3<>"$relay/in" 4>"$relay/in" 3>&- && exec cat >&4
    ;;
  end-input)
    until read -r pid <"$relay/input-keeper"; do [[ -d $relay ]] && sleep 0.05 || exit; done
    kill -KILL "$pid"
    ;;
  read)
    # shellcheck disable=SC2094
    [[ -p $relay/out ]] && exec 3<>"$relay/out" <"$relay/out" 3>&- && exec dd bs=262144 count=1 2>/dev/null
    ;;
  errors) tail -c 4096 "$relay/err" ;;
  close)
    read -r pid <"$relay/pid" && kill -- "-$pid"
    rm -rf "$relay"
    ;;
esac
