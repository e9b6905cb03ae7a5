# shellcheck shell=bash
# Asks every tool at once, and prints each answer with a NUL after it. A tool that is missing,
# fails or is late gives what it has printed by then.
# Arguments: the seconds to wait, the number of file systems, their paths, and then folders.
# Answers: diskusage_report, quota, df and lfs quota for each file system, du for each folder.
limit=$((SECONDS + $1))
systems=("${@:3:$2}")
folders=("${@:3+$2}")
answers=$(mktemp -d /dev/shm/berth-space.XXXXXX 2>/dev/null || mktemp -d "${TMPDIR:-/tmp}/berth-space.XXXXXX") || exit
trap 'rm -rf "$answers"' EXIT
asked=()

ask() {
  "$@" </dev/null >"$answers/${#asked[@]}" 2>/dev/null &
  asked[${#asked[@]}]=$!
}

# Runs a command on a path, or on the nearest folder above it that exists.
nearest() {
  local path=$1
  while [[ -n $path && ! -e $path ]]; do path=${path%/*}; done
  "${@:2}" "${path:-/}"
}

size() {
  if [[ -d $1 ]]; then du -skx "$1/"; else echo absent; fi
}

# Each gets a process group, so that a late one can be ended with its children.
set -m
ask diskusage_report
ask quota -w
for path in "${systems[@]}"; do
  ask nearest "$path" df -Pk
  ask nearest "$path" lfs quota -q -u "${USER:-$(id -un)}"
done
for path in "${folders[@]}"; do ask size "$path"; done
set +m

# A process that hangs on a dead file server cannot be ended, so none is waited for.
polls=0
for pid in "${asked[@]}"; do
  while kill -0 "$pid" && { ((SECONDS < limit)) || ! kill -KILL -- "-$pid"; }; do
    if ((polls++ < 20)); then sleep 0.01; else sleep 0.2; fi
  done
done 2>/dev/null
for ((at = 0; at < ${#asked[@]}; at++)); do
  printf '%s\0' "$(<"$answers/$at")"
done
