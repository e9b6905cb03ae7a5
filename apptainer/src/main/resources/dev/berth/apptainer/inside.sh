# shellcheck shell=sh
# Runs the command in the container, and stays as its parent, for two reasons.
# A signal to the job's process group reaches the command directly. Apptainer passes on copies of
# it to its own child, and they end here.
# The container goes away with that child. After a signal, this waits for all that the command
# started, such as a program that still saves its checkpoint when the shell above it has died.
# They hold descriptor 9, a pipe that first carries the command's exit code.
# A warning goes to the processes that handle it, and by its name this shell then gets URG.
berth_catch() { trap "berth_signalled=yes berth_interrupted=yes" HUP INT QUIT TERM USR1 USR2 URG; }

berth_read() {
  while berth_interrupted='' && ! read -r berth_line; do
    [ -n "$berth_interrupted" ] || return
  done
}

berth_signalled=
exec 6>&2 7<&- 8>&1 2>/dev/null
berth_catch
{
  berth_catch
  (exec "$@" 9>&1 >&8 2>&6 6>&- 8>&-)
  echo $?
} | {
  berth_catch
  berth_read || exit 137
  berth_status=$berth_line
  [ -z "$berth_signalled" ] || while berth_read; do :; done
  exit "$berth_status"
}
exit
