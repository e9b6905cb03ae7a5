# shellcheck shell=bash
# Runs a user's interactive shell, and keeps the allocation from idling out while it is open.
# Arguments: the seconds between signs of life, and the line that opens the shell.
while kill -0 $$ && echo >"${0%/*}/attended"; do sleep "$1"; done </dev/null >/dev/null 2>&1 &
exec bash -c "$2"
