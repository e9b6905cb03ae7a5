# shellcheck shell=bash
# Prints the start of a file. Arguments: the file, and the most bytes to print.
refresh "$1"
[[ -e $1 ]] || missing "No such file."
[[ -f $1 ]] || fail "It is not a regular file."
head -c "$2" "$1"
