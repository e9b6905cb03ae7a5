# shellcheck shell=bash
# Functions for the scripts in this folder. It is sent ahead of each.
export LC_ALL=C TZ=UTC0 COPYFILE_DISABLE=1
unset TAR_OPTIONS CDPATH GLOBIGNORE BLOCKSIZE
shopt -s nullglob dotglob

fail() {
  echo "$*" >&2
  exit 1
}

# Fails for a path that the user named and that is not there. ArchiveTransfer.java knows the code.
missing() {
  echo "$*" >&2
  exit 66
}

# Drops what NFS has cached about a path: names, missing ones too, and sizes, for half a minute.
# Opening a folder or a file does that. Unlike berth_refresh, which runs for each job at each poll,
# this opens every folder on the path and follows links, since a user may have replaced any of them.
refresh() {
  local rest=${1#/}/ path='' depth=${2:-0} target
  while [[ -n $rest ]]; do
    [[ -d $path/ ]] || return 0
    true <"$path/"
    path=$path/${rest%%/*} rest=${rest#*/}
    if [[ -L $path ]] && ((depth < 4)) && target=$(readlink "$path"); then
      [[ $target == /* ]] || target=${path%/*}/$target
      refresh "$target" $((depth + 1))
    fi
  done
  [[ ! -d $path && ! -f $path ]] || true <"$path"
  return 0
} 2>/dev/null

is_on_nfs() { [[ $(stat -f -c %T . 2>/dev/null) == nfs* ]]; }

# Renews the sizes and times of the files in the array "names", if the current folder is on NFS.
refresh_names() {
  local name
  is_on_nfs || return 0
  for name in "${names[@]}"; do [[ -L $name || ! -f $name ]] || true <"$name"; done
  return 0
} 2>/dev/null

# Runs a command with the array "names" appended, in pieces that fit a command line.
with_names() {
  local at failed=0
  for ((at = 0; at < ${#names[@]}; at += 1000)); do
    "$@" "${names[@]:at:1000}" || failed=1
  done
  return $failed
}

# Fills the array "names" from a file of names that end in NUL.
read_names() {
  local name
  names=()
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
    mapfile -d '' -t names <"$1"
  else
    while IFS= read -r -d '' name; do names[${#names[@]}]=$name; done <"$1"
  fi
}

# Runs stat. Arguments: the format for GNU, the same for BSD, and the files.
stat_as() {
  if [[ $OSTYPE == darwin* || $OSTYPE == *bsd* ]]; then
    /usr/bin/stat -f "$2" -- "${@:3}"
  else
    stat -c "$1" -- "${@:3}"
  fi
}

# Prints a line for each file in a list, which differs once the file is edited. Times are in it
# and inodes are not, so a faithful copy gives the same line.
fingerprints() {
  local gnu='%s %f %y %n'
  # Bash takes longer to read thousands of names than stat takes to look at them.
  if [[ $OSTYPE == linux* ]] && type -P xargs >/dev/null; then
    xargs -0r stat -c "$gnu" -- <"$1"
  else
    read_names "$1"
    with_names stat_as "$gnu" '%z %Xp %Fm %N'
  fi 2>/dev/null
}

# Prints the state of a snapshot's own files and folders. Arguments: the snapshot, its records.
snapshot_state() (
  cd "$1" 2>/dev/null || exit
  fingerprints "$2/files"
  read_names "$2/folders"
  for name in "${names[@]}"; do [[ -d $name ]] || echo missing; done
)
