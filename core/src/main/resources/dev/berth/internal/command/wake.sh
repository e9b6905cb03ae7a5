# shellcheck shell=bash disable=SC2154
# Wakes the requests whose FIFOs are listed in $berth_files.waiters. supervise.sh and watch.sh include it.
berth_wake() {
  local fifo
  while read -r fifo; do
    [[ ! -p $berth_spool/$fifo ]] || echo 1<>"$berth_spool/$fifo"
  done <"$berth_files.waiters"
}
