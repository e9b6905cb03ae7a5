# shellcheck shell=bash
# Makes a sweep's run directory $1 if it is new. Prints its spec.json unless the file "origin" there
# holds $2, which shows that the directory is the caller's own.
berth_unpack "$1" && cd "$1" || exit
[[ -f origin && $(<origin) == "$2" ]] || cat spec.json
