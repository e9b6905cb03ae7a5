# shellcheck shell=bash disable=SC2154
# Removes what no live run uses, but for the code of ended runs. Prints each path with a NUL after
# it, and then in the same way the id of a run that may use anything, or nothing. uses.sh has read
# the input.
# Arguments: the work directory, the folder that holds "envs", and the caches to empty.
# Only what has one of Berth's own names or marks goes: the work directory may be shared with the
# user's own folders.
work=$1 roots=("$1")
[[ $2 == "$1" ]] || roots+=("$2")
shift 2
now=$(date +%s)
status=0

is_named() { [[ -n $unknown || $words$'\n' == *$'\n'"${1##*/}"$'\n'* ]]; }

# This comes just before each removal, so that a job which was submitted meanwhile counts.
in_use() { is_named "$1" || { read_new_runs && is_named "$1"; }; }

is_newer_than() {
  local time
  time=$(stat_as %Y %m "$2" 2>/dev/null) && ((now - time < $1))
}

# A rename comes first, so that nobody finds half of it under its name. Sets "bin" to the new one.
remove() {
  bin=${1%/*}/.berth-bin-$$-$RANDOM$RANDOM
  mv "$1" "$bin" && printf '%s\0' "$1"
}

# Files keep their modes, since other snapshots may share them.
unlock_folders() {
  local folder
  for folder; do
    [[ -d $folder && ! -L $folder ]] || continue
    [[ -r $folder && -w $folder && -x $folder ]] || chmod u+rwx "$folder"
    unlock_folders "$folder"/*
  done
}

# Sandboxes and package caches hold folders that their owner may not write.
erase() {
  rm -rf -- "$@" 2>/dev/null || { unlock_folders "$@" 2>/dev/null; rm -rf -- "$@"; } || status=1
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
set_aside() {
  local recipe=$bin/${1##*/} freed=${1%/*/*}/envs/.scripts/freed
  [[ -f $bin/inputs ]] || return 0
  erase "$freed/${1##*/}"
  mkdir -p "$freed" "$recipe" && mv "$bin/inputs" "$recipe" &&
    { [[ ! -d $bin/files ]] || mv "$bin/files" "$recipe"; } && mv "$recipe" "$freed"
}

[[ -n $unknown ]] || read_kept_code

for root in "${roots[@]}"; do
  for recipe in "$root"/envs/.scripts/freed/*; do
    is_newer_than 604800 "$recipe" || in_use "$recipe" || erase "$recipe"
  done
  for layer in "$root"/{envs,images}/*; do
    if [[ ${layer##*/} =~ ^[a-z_]+-[0-9a-f]{16}$ ]] && ! is_newer_than 600 "$layer.lock" &&
      ! in_use "$layer"; then
      remove "$layer" && rm -f "$layer.lock" && set_aside "$layer"
    fi
  done
done

# What RemoteFiles.store made: a folder for each hash of a file, and the snapshots of each folder.
for copy in "$work"/code/*.stored/*; do
  if [[ ${copy##*/} =~ ^$code_name$ ]] && ! is_kept "$copy" && ! in_use "$copy"; then
    remove "$copy" && erase "${copy%/*}/.berth-sync/${copy##*/}"
  fi
done

for pointer in "$work"/code/*/.berth-sync/las[t]; do
  for state in "${pointer%/*}"/*/state; do
    records=${state%/*}
    snapshot=${pointer%/*/*}/${records##*/}
    if is_kept "$snapshot" || [[ ${records##*/} == "$(<"$pointer")" ]] || is_named "$snapshot"; then
      continue
    fi
    if [[ ! -e $snapshot ]] ||
      { is_untouched "$snapshot" "$records" && ! in_use "$snapshot" && remove "$snapshot"; }; then
      erase "$records"
    fi
  done
done

# A transfer that is killed outright leaves its stage.
for stage in "$work"/code/{*/.berth-sync,files.stored}/.berth-part-*; do
  is_newer_than 604800 "$stage" || erase "$stage"
done

# Builds work in the caches, and any live run may.
for lock in "$work"/{envs,images}/*.lock "${roots[1]-$work}"/envs/*.lock; do
  ! is_newer_than 600 "$lock" || set --
done
for cache; do
  names=()
  [[ -f $cache/.berth-made ]] || continue
  read_new_runs
  [[ -z $words ]] || break
  for entry in "$cache"/*; do
    [[ $entry == */.berth-made ]] || names[${#names[@]}]=$entry
  done
  ((${#names[@]} == 0)) || { with_names erase && printf '%s\0' "$cache"; }
done

names=("$work"/{envs,images,code/*}/.berth-bin-* "${roots[1]-$work}"/envs/.berth-bin-*)
with_names erase
printf '%s\0' "$unknown"
exit "$status"
