# shellcheck shell=bash
# Runs the script in $1, and ends its output with a line that holds the mark in $2 and its exit code.
bash -c "$1" </dev/null 2>&1
printf '\n%s%s.\n' "$2" "$?"
