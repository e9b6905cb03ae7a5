# shellcheck shell=bash
# Writes markers that only the first writer may set, and announces them.
# Arguments: the work directory, the marker's name, then a job's id, folder and text for each job.
. ./refresh.sh # included

# An empty marker is what a full disk leaves. NFS may remember a size, so the file is read.
is_set() {
  berth_is_file "$1" && IFS= read -r -n 1 _ <"$1"
}

events=$1/events name=$2
shift 2
umask 077
set -C
# A sweep's point has no folder until it starts. One mkdir makes them all.
missing=() position=0
for word; do
  ((position++ % 3 == 1)) || continue
  [[ -d $word || ${word%/*} != */points || ! -d ${word%/*/*} ]] || missing+=("$word")
done
((${#missing[@]} == 0)) || mkdir -p "${missing[@]}" || exit
while (($#)); do
  if ! is_set "$2/$name" && [[ -d $2 ]]; then
    printf '%s\n' "$3" 2>/dev/null >"$2/$name" || is_set "$2/$name" || printf '%s\n' "$3" >|"$2/$name" || exit
    echo "$1 $name"
  fi
  shift 3
done >>"$events"
