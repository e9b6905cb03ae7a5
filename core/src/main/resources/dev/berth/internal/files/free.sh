# shellcheck shell=bash disable=SC2154
# Removes what no live run uses, and prints each path with a NUL after it.
# Arguments: the work directory, and the caches to empty. Input: the live runs' ids, a line each.
# Only what has one of Berth's own names or marks goes: the work directory may be shared with the
# user's own folders.
work=$1
shift
now=$(date +%s)
status=0

print_run() {
  local names=("$1"/*.json "$1"/*.sh "$1"/commands/*.sh)
  with_names cat 2>/dev/null
  echo
}

# A run uses whatever its files name, and the names that Berth gives are single words.
words=$(
  set -o pipefail
  while read -r id; do print_run "$work/runs/$id"; done | tr -cs 'A-Za-z0-9_-' '\n' | sort -u
) || exit
in_use() { [[ $'\n'$words$'\n' == *$'\n'"${1##*/}"$'\n'* ]]; }

is_newer_than() {
  local time
  time=$(stat_as %Y %m "$2" 2>/dev/null) && ((now - time < $1))
}

# A rename comes first, so that nobody finds half of it under its name. Sets "bin" to the new one.
remove() {
  bin=${1%/*}/.berth-bin-$$-$RANDOM$RANDOM
  mv "$1" "$bin" && printf '%s\0' "$1"
}

# Sandboxes and package caches hold folders that their owner may not write.
erase() {
  rm -rf -- "$@" 2>/dev/null || { chmod -R u+rwX "$@" 2>/dev/null; rm -rf -- "$@"; } || status=1
}

# Takes each entry below a folder off "own", and fails as soon as there are more than that.
count_down() {
  local entry
  for entry in "$1"/*; do
    [[ ${entry##*/} != __pycache__ ]] || continue
    ((own-- > 0)) || return
    [[ -L $entry || ! -d $entry ]] || count_down "$entry" || return
  done
}

# Tells whether a snapshot holds just what the sync put there, Python's bytecode aside.
is_untouched() {
  local list name own=-1
  [[ $(snapshot_state "$1" "$2") == "$(<"$2/state")" ]] || return
  for list in files folders; do
    read_names "$2/$list"
    for name in "${names[@]}"; do [[ $name/ == */__pycache__/* ]] || ((own += 1)); done
  done
  count_down "$1"
}

# Another client may still count on a layer, so what it is built from is kept for build.sh to find.
freed=$work/envs/.scripts/freed
set_aside() {
  local recipe=$bin/${1##*/}
  [[ -f $bin/inputs ]] || return 0
  erase "$freed/${1##*/}"
  mkdir -p "$freed" "$recipe" && mv "$bin/inputs" "$recipe" &&
    { [[ ! -d $bin/files ]] || mv "$bin/files" "$recipe"; } && mv "$recipe" "$freed"
}

for recipe in "$freed"/*; do
  is_newer_than 604800 "$recipe" || in_use "$recipe" || erase "$recipe"
done

for layer in "$work"/{envs,images}/*; do
  if [[ ${layer##*/} =~ ^[a-z_]+-[0-9a-f]{12,}$ ]] && ! in_use "$layer" &&
    ! is_newer_than 600 "$layer.lock"; then
    remove "$layer" && rm -f "$layer.lock" && set_aside "$layer"
  fi
done

for pointer in "$work"/code/*/.berth-sync/las[t]; do
  for state in "${pointer%/*}"/*/state; do
    records=${state%/*}
    snapshot=${pointer%/*/*}/${records##*/}
    if [[ ${records##*/} == "$(<"$pointer")" ]] || in_use "$snapshot"; then
      continue
    fi
    if [[ ! -e $snapshot ]] || { is_untouched "$snapshot" "$records" && remove "$snapshot"; }; then
      erase "$records"
    fi
  done
done

# A sync that is killed outright leaves its stage.
for stage in "$work"/code/*/.berth-sync/.berth-part-*; do
  is_newer_than 604800 "$stage" || erase "$stage"
done

# Builds work in the caches.
for lock in "$work"/{envs,images}/*.lock; do
  ! is_newer_than 600 "$lock" || set --
done
for cache; do
  names=()
  [[ -f $cache/.berth-made ]] || continue
  for entry in "$cache"/*; do
    [[ $entry == */.berth-made ]] || names[${#names[@]}]=$entry
  done
  ((${#names[@]} == 0)) || { with_names erase && printf '%s\0' "$cache"; }
done

names=("$work"/{envs,images,code/*}/.berth-bin-*)
with_names erase
exit "$status"
