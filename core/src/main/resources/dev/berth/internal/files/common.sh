# shellcheck shell=bash
# Stands ahead of each script in this folder.
export LC_ALL=C TZ=UTC0 COPYFILE_DISABLE=1
unset TAR_OPTIONS CDPATH GLOBIGNORE BLOCKSIZE
shopt -s nullglob dotglob

fail() {
  echo "$*" >&2
  exit 1
}

# Runs a command that reads an archive, and prints its exit code, since a stream has none. It
# waits for a line first, so a stream that is opened ahead and then not needed leaves no trace.
receive() {
  read -r _ || exit
  ("$@") 2>&1
  printf '\nberth-exit %s\n' $?
}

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
  read_names "$1"
  with_names stat_as '%s %f %y %n' '%z %Xp %Fm %N' 2>/dev/null
}

# Prints the state of a snapshot's own files and folders. Arguments: the snapshot, its records.
snapshot_state() (
  cd "$1" 2>/dev/null || exit
  fingerprints "$2/files"
  read_names "$2/folders"
  for name in "${names[@]}"; do [[ -d $name ]] || echo missing; done
)

# Makes a private folder "stage" inside the given one, and removes it on exit. Files grow there,
# so that they take their real names whole, by a rename.
open_stage() {
  mkdir -p "$1" && stage=$(mktemp -d "$1/.berth-part-XXXXXX") || exit
  trap 'rm -rf "$stage"' EXIT
  trap 'exit 1' HUP TERM PIPE
}

# Unpacks standard input into the stage. Tar takes a stream that is cut between two files for a
# whole one, so an archive ends in a file named "end".
unpack() {
  # shellcheck disable=SC2016
  "$BASH" -c 'echo $$ && exec tar -xpof - -b 256 -C "$1" 2>&1' tar "$stage" | stop_when_full
  case ${PIPESTATUS[0]} in
    0) [[ -f $stage/end ]] || fail "The archive was cut short." ;;
    153) fail "File too large for the limit on file size (ulimit -f)." ;;
    *) exit 1 ;;
  esac
}

# Left alone, tar reads all the rest of the archive after the disk has filled.
stop_when_full() {
  local pid line
  read -r pid
  while read -r line; do
    case $line in
      *'time stamp'*) ;;
      *'No space'* | *'uota exceeded'* | *'Wrote only'* | *'Write failed'*)
        kill "$pid" 2>/dev/null
        fail "$line. The disk or the quota is full: cluster.storage() shows what takes the space."
        ;;
      *) echo "$line" >&2 ;;
    esac
  done
}
