# shellcheck shell=bash disable=SC2154,SC2034
# Gathers what an upload or a sync sends in a hidden folder, the stage, which outlives a cut link.
# The script that follows defines three functions, and calls "serve":
#   locate   sets "folder", where the stage goes, and "result", which exists after a commit
#   commit   puts what has arrived, in the folder "whole", in its place
#   is_placed  tells whether the result is that of a commit, given the input of "on_placed"
#
# The stage holds one folder, "work". Requests are numbered by "turn", and each first renames that
# folder to its number. So an old script that still runs after a cut finds its paths gone, and harms
# nothing.
#   work/born.*   tells this stage from an earlier one that was lost
#   work/new      what this turn's tar unpacks
#   work/kept     what earlier turns brought
TRY_AGAIN=76

# Arguments: the action, the transfer's id, the turn, and those of "locate" and "commit".
# It prints the exit code, since a stream has none. It waits for a line first, so a stream that is
# opened ahead and then not needed leaves no trace.
serve() {
  read -r _ || exit
  (act "$@") 2>&1
  printf '\nberth-exit %s\n' $?
}

act() {
  action=$1 id=$2 turn=$3
  shift 3
  locate "$@"
  stage=${folder%/}/.berth-part-$id
  work=$stage/$turn
  trap remove_if_abandoned EXIT
  trap 'exit 1' HUP TERM PIPE
  "on_$action" "$@"
}

# Unpacks standard input, and commits. Tar takes a stream that is cut between two files for a whole
# one, so an archive ends in a file named "end".
on_archive() {
  if ((turn == 0)); then
    [[ -d $folder ]] || mkdir -p "$folder" || exit
    mkdir -m go-rwx "$stage" && mkdir "$work" "$work/born.0" "$work/new" || exit
    remove_old_stages
  else
    take_turn
    mkdir "$work/new" || exit
  fi
  echo berth-staged
  write_with tar -xof - --no-same-permissions -b 256 -C "$work/new"
  [[ -f $work/new/end ]] || fail "The archive was cut short."

  trap '' HUP TERM PIPE
  local pid=${BASHPID:-$(exec sh -c 'echo $PPID')}
  mv "$work" "$stage/commit.$pid.$HOSTNAME" || exit $TRY_AGAIN
  work=$stage/commit.$pid.$HOSTNAME
  whole=$work/new
  if [[ -d $work/kept ]]; then
    merge "$work/new" "$work/kept" || exit
    whole=$work/kept
  fi
  commit "$@" || exit
  rm -rf "$stage" 2>/dev/null || :
}

# Completes a file. Input: its name, the block of 64 KiB to start at, its size and its time, each
# with a NUL, and then the bytes. It seeks and does not append, since an earlier turn may still be
# writing the same bytes.
on_rest() {
  local name block size time file mode
  read_fields name block size time
  take_turn
  file=$work/kept/$name
  mode=$(stat_as %a %Lp "$file") && chmod u+w "$file" || exit $TRY_AGAIN
  # The mode comes back before the first byte, so that no cut can leave it changed.
  exec 4<>"$file" && chmod "$mode" "$file" || exit
  # shellcheck disable=SC2016
  write_with "$BASH" -c 'exec dd bs=65536 seek="$0" conv=notrunc >&4' "$block"
  exec 4>&-
  [[ $(stat_as %s %z "$file") == "$size" ]] || exit $TRY_AGAIN
  touch -t "$time" "$file"
}

# Lists the stage. Input: the names to remove, an empty name, and the names to describe, each
# with a NUL. Prints "busy" during a commit. Otherwise prints the name of born.* and whether the
# result exists, and then "MODE SIZE SECONDS NAME//" for each of the names that is there.
on_resume() {
  local entry name born=absent
  refresh "$stage"
  for entry in "$stage"/[0-9]*; do
    ((${entry##*/} < turn)) && mv "$entry" "$work" || exit $TRY_AGAIN
  done
  if [[ ! -d $work ]]; then
    if is_committing; then
      sleep 0.5
      echo busy
      return
    fi
    for entry in "$stage"/commit.*; do born=failed; done
    mkdir -p "$folder" && { [[ -d $stage ]] || mkdir -m go-rwx "$stage"; } &&
      mkdir -p "$work/born.$turn.$born" || exit
    for entry in "$stage"/commit.*; do remove "$entry"; done
  fi
  mkdir -p "$work/kept" || exit
  if [[ -d $work/new ]]; then
    mv "$work/new" "$work/cut.$turn" && rm -f "$work/cut.$turn/end" &&
      merge "$work/cut.$turn" "$work/kept" || exit $TRY_AGAIN
    rm -rf "$work/cut.$turn" 2>/dev/null
  fi
  while IFS= read -r -d '' name && [[ -n $name ]]; do rm -rf "$work/kept/${name:?}" || exit; done
  names=()
  while IFS= read -r -d '' name; do names[${#names[@]}]=$name; done
  refresh "$result"
  cd "$work" && echo born.* "$([[ -e $result ]] && echo placed)" && cd kept || exit $TRY_AGAIN
  with_names stat_as '%f %s %Y %n//' '%Xp %z %m %N//' 2>/dev/null || :
}

# Prints how many blocks of 64 KiB at a file's start are real data, where tar may have padded the
# file with zeros: all blocks ahead of one that has a non-zero byte. Input: its name, with a NUL.
on_filled() {
  local name size low=0 high middle
  read_fields name
  take_turn
  size=$(stat_as %s %z "$work/kept/$name") || exit $TRY_AGAIN
  high=$(((size - 1) / 65536))
  while ((low < high)); do
    middle=$(((low + high + 1) / 2))
    if (($(dd if="$work/kept/$name" bs=65536 skip=$middle count=1 | tr -d '\0' | wc -c) > 0)); then
      low=$middle
    else
      high=$((middle - 1))
    fi
  done 2>/dev/null
  echo $low
}

# Prints "yes" if a stage that has gone was committed. Input: for each part its name, and then
# "SIZE SECONDS" for a file or else nothing, each with a NUL.
on_placed() {
  take_turn
  if is_placed 2>/dev/null; then echo yes; fi
}

on_discard() {
  refresh "$stage"
  [[ ! -d $stage ]] || is_committing || remove "$stage"
}

take_turn() { mv "$stage/$((turn - 1))" "$work" 2>/dev/null || exit $TRY_AGAIN; }

read_fields() {
  local field
  for field; do IFS= read -r -d '' "${field?}" || exit $TRY_AGAIN; done
}

# A commit on another login node cannot be probed, so it counts as running for 10 minutes.
is_committing() {
  local entry owner
  for entry in "$stage"/commit.*; do
    owner=${entry##*/commit.}
    if [[ ${owner#*.} == "$HOSTNAME" ]]; then
      kill -0 "${owner%%.*}" && return
    else
      [[ -z $(find "$entry" -maxdepth 0 -cmin -10) ]] || return 0
    fi
  done 2>/dev/null
  return 1
}

# A rename comes first, so that nothing can commit half of it. A tar may still be writing there.
remove() {
  mv "$1" "$1.gone" && { rm -rf "$1.gone" || { sleep 1 && rm -rf "$1.gone"; }; }
} 2>/dev/null

# A client that was killed cannot clean up. So if no later turn comes, the stage goes in an hour.
remove_if_abandoned() {
  [[ -d $work ]] || return 0
  set -m
  (
    trap - EXIT TERM
    for ((pause = 1; pause <= 85; pause++)); do
      sleep "$pause"
      refresh "$work"
      [[ -d $work ]] || exit
    done
    remove "$stage"
  ) </dev/null >/dev/null 2>&1 4>&- &
}

# A stage that is left all the same, as when a node goes down, is removed by a transfer a week later.
remove_old_stages() {
  local old
  for old in "${folder%/}"/.berth-part-*; do
    [[ $old == "$stage" || -n $(find "$old" -ctime -7 | head -n 1) ]] || rm -rf "$old"
  done
} 2>/dev/null

# Runs a command that writes standard input to the disk. With no umask, tar makes things with their
# own modes at once. Its -p would set them afterwards, and clear a folder's inherited setgid bit.
write_with() {
  # shellcheck disable=SC2016
  "$BASH" -c 'umask 0 && echo $$ && exec "$@" 2>&1' "$1" "$@" | stop_when_full
  case ${PIPESTATUS[0]} in
    0) ;;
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
      *'time stamp'* | *' records '* | [0-9]*' bytes '*) ;;
      *'No space'* | *'uota exceeded'* | *'Wrote only'* | *'Write failed'*)
        kill "$pid" 2>/dev/null
        # A cut may lose this message, and bsdtar makes a file that it could not write look whole.
        rm -rf "$work/new" 2>/dev/null
        fail "$line. The disk or the quota is full: cluster.storage() shows what takes the space."
        ;;
      *) echo "$line" >&2 ;;
    esac
  done
}

# Moves what one folder holds into another, with one mv for each folder that both have.
merge() {
  local entry there names=()
  true 2>/dev/null <"$2"
  for entry in "$1"/*; do
    there=$2/${entry##*/}
    if [[ -d $entry && ! -L $entry && -d $there ]]; then
      merge "$entry" "$there" || return
    else
      names[${#names[@]}]=$entry
    fi
  done
  [[ ! -g $2 ]] || share_group "$1" "$2"
  with_names move_into "$2"
}

move_into() { mv -f -- "${@:2}" "$1/"; }

# A rename keeps the group that the stage gave, where a copy would take a setgid folder's own.
share_group() {
  local group
  group=$(stat_as %g %g "$2/.")
  [[ -g $1 && $(stat_as %g %g "$1") == "$group" ]] ||
    { chgrp -hR "$group" "$1" && find "$1" -type d -exec chmod g+s {} +; }
} 2>/dev/null
