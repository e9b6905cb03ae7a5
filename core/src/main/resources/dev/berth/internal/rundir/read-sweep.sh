# shellcheck shell=bash
# Prints, with a NUL after each, a sweep's origin and the names of its retries; nothing if the sweep
# is gone. Then it sets the arguments with which describe.sh prints the batches from a number on.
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
retries=(retries/*)
printf '%s\0' "$line" "${retries[*]#retries/}"
berth_refresh "$1/batches"
batches=()
for ((number = $2; ; number++)); do
  [[ -d batches/$number ]] || break
  batches+=("$number")
done
((${#batches[@]})) || exit 0
set -- batch.json "$1/batches" "${batches[@]}"
