# shellcheck shell=bash
# Prints, with a NUL after each, a sweep's origin and its retries; nothing if the sweep is gone. A retry
# with a change is there a second time, as the target of its link.
# Then it sets the arguments with which describe.sh prints the batches from a number on.
# Arguments: the run directory, and that number.
. ./refresh.sh # included

berth_refresh "${1%/*}"
berth_refresh "$1"
# A test also fails when the file system does, so only a listing shows that the sweep is gone.
if [[ ! -e $1 ]]; then
  listing=$(ls "${1%/*}/") || exit
  [[ $'\n'$listing$'\n' == *$'\n'"${1##*/}"$'\n'* ]] || exit 0
fi
cd "$1" && read -r line <origin || exit
shopt -s nullglob
berth_refresh "$1/batches"
batches=()
for ((number = $2; ; number++)); do
  [[ -d batches/$number ]] || break
  batches+=("$number")
done
# The retries are listed last, so that none is missing that one of these batches names.
retries=(retries/*) links=() targets=''
berth_refresh "$1"
[[ ! -d changes ]] || for file in "${retries[@]}"; do [[ ! -L $file ]] || links+=("$file"); done
for ((at = 0; at < ${#links[@]}; at += 2000)); do
  targets+=" $(readlink "${links[@]:at:2000}")" || exit
done
printf '%s\0' "$line" "${retries[*]#retries/}$targets"
((${#batches[@]})) || exit 0
set -- batch.json "$1/batches" "${batches[@]}"
