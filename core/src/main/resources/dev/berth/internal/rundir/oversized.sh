# shellcheck shell=bash
# Stands ahead of describe.sh, whose arguments follow the most bytes that a description may have.
# Exits with 3 if some have more, and prints their folders' names.
most=$1
shift
oversized=$(
  cd "$2" 2>/dev/null || exit
  files=("${@:3}")
  wc -c "${files[@]/%//$1}" 2>/dev/null | while read -r size file; do
    [[ $file != */* ]] || ((size <= most)) || echo "${file%/*}"
  done
)
[[ -z $oversized ]] || { echo "$oversized" && exit 3; }
