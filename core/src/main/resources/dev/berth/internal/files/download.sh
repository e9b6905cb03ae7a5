# shellcheck shell=bash
# Serves the steps of a download. Arguments: the action, the file or folder, and the action's own.
# Names start with "./", and a folder's own is ".".
CHANGED=75

enter() {
  refresh "$1"
  [[ -e $1 ]] || missing "No such file or folder."
  [[ -r $1 ]] || fail "Permission denied."
  if [[ -d $1 ]]; then
    cd "$1" || exit
    file=''
  elif [[ -f $1 ]]; then
    cd "${1%/*}/" || exit
    file=./${1##*/}
  else
    fail "It is neither a regular file nor a folder."
  fi
}

all_names() {
  if [[ -n $file ]]; then printf '%s\0' "$file"; else find . -print0; fi
}

# Prints "MODE|INODE|SIZE|SECONDS|TIMES|NAME//" for each name that sorts after the argument.
print_stamps() {
  local name gnu='%f|%i|%s|%Y|%y%z|%n//' bsd='%Xp|%i|%z|%m|%Fm%Fc|%N//'
  if [[ -n $file ]]; then
    refresh "$PWD/$file"
    [[ $file > $1 ]] || return 0
    stat -L -c "$gnu" "$file" 2>/dev/null || /usr/bin/stat -L -f "$bsd" "$file" 2>/dev/null
    return
  fi
  read_names <(all_names | sort -z)
  local skipped=0
  for name in "${names[@]}"; do
    [[ ! $name > $1 ]] || break
    skipped=$((skipped + 1))
  done
  names=("${names[@]:skipped}")
  refresh_names
  with_names stat_as "$gnu" "$bsd"
}

# A file that is deleted during the walk is no error, but one that cannot be read is.
stamps() {
  local said
  { said=$({ print_stamps "$1" >&3; } 2>&1 | grep -v -e 'No such file' -e 'Stale '); } 3>&1
  [[ -z $said ]] || fail "$said"
}

# Prints an archive of the names on standard input.
archive() {
  local options=(--format=gnutar) changed=0
  [[ $(tar --version </dev/null) != *GNU* ]] || options=(--format=gnu --no-unquote) changed=1
  # Tar refuses to write to a terminal, and behind a scheduler's bridge the output can be one.
  tar -cf - -b 128 "${options[@]}" ${file:+-h} --no-recursion --null -T - | cat
  # GNU tar exits 1 for a file that changes while it is read. The stamps tell that too.
  case ${PIPESTATUS[0]} in 0 | "$changed") ;; *) return 2 ;; esac
}

# Runs a command, and ends its output with zeros, its errors and its exit code. The zeros end a
# listing, and also the archive of a tar that failed.
reported() {
  local said status
  { said=$({ "$@" >&3; } 2>&1); } 3>&1
  status=$?
  [[ $status != 0 || $said != *shrank* ]] || status=2
  head -c 1024 /dev/zero
  printf '%s\nberth-exit %s\n' "${said:0:2000}" "$status"
}

archive_if_still() {
  all_names | archive
  local status=$?
  [[ $(stamps '' 2>&1) == "$1" ]] || return $CHANGED
  return $status
}

# Prints "many" alone; or "large" and the stamps; or "small", the stamps and an archive. The stamps
# end in a NUL. Argument: the most KiB that count as small.
on_first() {
  local size before
  if (($(all_names 2>/dev/null | tr '\n\0' '_\n' | head -n 1001 | wc -l) > 1000)); then
    echo many
    return
  fi
  before=$(stamps '') || exit
  read -r size _ < <({ du -skH --apparent-size "${file:-.}" || du -skHA "${file:-.}"; } 2>/dev/null)
  if ((${size:-$1 + 1} > $1)); then
    printf 'large\n%s\n\0' "$before"
  else
    printf 'small\n%s\n\0' "$before"
    reported archive_if_still "$before"
  fi
}

# Prints "same" on a line and then a part of a file, or else "other".
# Arguments: the name, its inode, and the offsets of the part's start and end.
on_rest() {
  refresh "$PWD/$1"
  local inode
  read -r inode _ < <(ls -iLd "$1")
  if [[ -f $1 && $inode == "$2" ]] && (($(wc -c <"$1") >= $4)); then
    echo same
    part "$1" "$3" "$4"
  else
    echo other
  fi
}

# Prints a line with the SHA-256 of each part. Arguments: a name, a start and an end for each.
on_digests() {
  local sum=(sha256sum)
  type -P sha256sum >/dev/null || sum=(shasum -a 256)
  while (($# > 0)); do
    part "$@" | "${sum[@]}" || exit
    shift 3
  done
}

part() { (($3 == $2)) || tail -c "+$(($2 + 1))" "$1" | head -c "$(($3 - $2))"; } 2>/dev/null

inside() { enter "$1" && "${@:2}"; }

case $1 in
  stamps | archive) reported inside "$2" "$1" "${@:3}" ;;
  rest) if (enter "$2"); then inside "$2" on_rest "${@:3}"; else echo other; fi ;;
  *) inside "$2" "on_$1" "${@:3}" ;;
esac
