# shellcheck shell=bash
# Prints each path in the arguments that leads to nothing, with a NUL after it.
. ./refresh.sh # included

for path; do
  berth_refresh "${path%/*}"
  [[ -e $path ]] || printf '%s\0' "$path"
done
