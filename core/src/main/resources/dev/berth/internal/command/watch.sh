# shellcheck shell=bash disable=SC2154
# Two more actions for request.sh, after which ExitWatcher.java puts this, so that one request can wait for many
# commands. The key is the watcher's own. Each "watch" has a number, which rises. The watcher's files are:
#   KEY.waiters   the FIFOs of its requests, as for a command
#   KEY.outdated  the highest number that "interrupt" has been given
. ./wake.sh # included

# Prints the keys of those commands that have ended or are lost, and tells whether there are any.
berth_list_ended() {
  local key berth_files status=1
  for key; do
    berth_files=$berth_spool/$key
    berth_read_state
    if [[ -n $berth_ended || ! -e $berth_files.state ]] || berth_supervisor_is_gone; then
      echo "$key"
      status=0
    fi
  done
  return $status
}

berth_watch() {
  local number=$1 wake=wake-$berth_tag deadline=$((SECONDS + 60)) outdated key waiters
  shift
  if ! { [[ -p $berth_spool/$wake ]] || mkfifo "$berth_spool/$wake"; }; then
    # The folder is gone or full, so the client polls.
    berth_list_ended "$@" || sleep 1
    return 0
  fi
  exec 7<>"$berth_spool/$wake"
  for key in "$berth_key" "$@"; do
    waiters=''
    read -r -d '' waiters <"$berth_spool/$key.waiters"
    [[ $waiters$'\n' == *"$wake"$'\n'* ]] || echo "$wake" >>"$berth_spool/$key.waiters"
  done
  until berth_list_ended "$@"; do
    outdated=0
    read -r outdated <"$berth_files.outdated"
    ((outdated < number && SECONDS < deadline)) || break
    read -r -t 2 -u 7 _
  done
  return 0
} 2>/dev/null

case $berth_action in
  # Waits up to a minute until some commands have ended, and prints their keys. Arguments: its number, and all keys.
  watch) berth_watch "$@" ;;
  # Ends the watch with the number $1, even if it has not begun yet.
  interrupt) echo "$1" 1<>"$berth_files.outdated" && { berth_wake 2>/dev/null || :; } ;;
esac
