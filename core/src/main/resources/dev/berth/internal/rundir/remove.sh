# shellcheck shell=bash disable=SC2154
# Removes run directories from the work directory $1. Each line of input has an id, and may go on
# with text that its spec.json must hold, since a key's id may have passed to a new run.
# Prints the ids that stay for that reason.
cd "$1/runs" 2>/dev/null || exit 0
ids=() bins=()

# The rename takes runs out of sight at once, so no client reads half of one. One mv moves many into
# a new folder, and where a full disk has no room for that, each gets a new name.
hide() {
  local id bin=.old-${ids[0]}-$$$RANDOM
  if mkdir "$bin" 2>/dev/null; then
    bins+=("$bin")
    mv "${ids[@]}" "$bin/" 2>/dev/null && return
  fi
  for id in "${ids[@]}"; do
    [[ -e $id ]] || continue
    bin=.old-$id-$$$RANDOM
    bins+=("$bin")
    mv "$id" "$bin" || [[ ! -e $id ]] || exit
  done
}

# A job can leave read-only folders, and NFS keeps a log while a job that is ending has it open.
# Arguments: the seconds to wait before a second try, and the folders.
erase() {
  rm -rf "${@:2}" 2>/dev/null && return
  sleep "$1"
  chmod -R u+rwX "${@:2}" 2>/dev/null
  rm -rf "${@:2}"
}

erase_bins() {
  local at failed=0
  for ((at = 0; at < ${#bins[@]}; at += 500)); do erase "$1" "${bins[@]:at:500}" || failed=1; done
  return $failed
}

while read -r id mark; do
  [[ $id =~ ^$run_id$ && -d $id ]] || continue
  if [[ $id == key-* && -n $mark && -s $id/spec.json ]] && ! grep -qF -e "$mark" "$id/spec.json"; then
    echo "$id"
    continue
  fi
  ids+=("$id")
  ((${#ids[@]} < 500)) || { hide; ids=(); }
done
((${#ids[@]} == 0)) || hide
erase_bins 2 || exit

# What an earlier removal left behind is no reason for this one to fail.
bins=()
for bin in .old-*; do [[ ! $bin =~ ^\.old-$run_id-[0-9]+$ ]] || bins+=("$bin"); done
erase_bins 0 2>/dev/null

# Clients notice that the file has shrunk, and then read their jobs' markers afresh. One that starts
# with another line was the user's first.
if [[ -f ../events ]] && (($(wc -c <../events) >= 4000000)); then
  event="^${run_id}[.0-9]* [a-z][a-z0-9.-]*"$'\n'
  [[ ! $(head -c 1000 ../events | LC_ALL=C tr -d '\0') =~ $event ]] || : >../events
fi
