# shellcheck shell=bash
# Prints the end of what the scheduler logged for the submission in the folder $1.
cat "$1"/scheduler*.log 2>/dev/null | tail -n 5
