# shellcheck shell=bash
# Runs the interactive shell of Allocation.shellCommand(), from the login node. While that is open, it writes the file
# "attended" in the run directory, which the holder counts as use.
# Arguments: the seconds between those writes, and the command line that opens the shell.
while kill -0 $$ && echo >"${0%/*}/attended"; do sleep "$1"; done </dev/null >/dev/null 2>&1 &
exec bash -c "$2"
