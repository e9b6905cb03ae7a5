# shellcheck shell=bash
# Copies a command's stdout and stderr to their files through pipes. child.sh includes it. If the command wrote
# to the files directly, a program that opens /dev/stderr would truncate one, and a failed write would go unnoticed.
# A flag file holds "whole" until some output is lost. It is created first, since a full disk takes no new file.

berth_create_flag() { echo whole >"$1" && berth_output_is_whole "$1"; }

berth_output_is_whole() {
  local word
  read -r word <"$1" && [[ $word == whole ]]
} 2>/dev/null

# Overwrites the flag in place, so that the file keeps its disk block. The wrapper reuses it for its last marker.
# A copier that a daemon has kept alive must then neither write over that marker, nor bring the flag back.
# A flag that cannot be read is overwritten all the same, since a hidden loss is worse than a spoilt marker.
berth_flag_as_lost() {
  local word
  if read -r word <"$1"; then [[ $word == whole ]]; else [[ -e $1 ]]; fi 2>/dev/null || return 0
  echo lost 1<>"$1"
  ! berth_output_is_whole "$1" || : >"$1"
}

# Appends standard input to the file $1, and notes a loss in the flag file $2. What cannot be written is dropped,
# so that the command goes on. cat is started at once, since the command may use up the process limit.
berth_copy() {
  local LC_ALL=C first
  berth_own_flag=$2
  # A scheduler may signal every process of a job, and the command prints its last lines after that.
  trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU XFSZ
  trap 'berth_flag_as_lost "$berth_own_flag"' EXIT
  exec >>"$1" 2>/dev/null 3>&- 5<&- 6>&- 7>&- || { berth_flag_as_lost "$2" && exec cat >/dev/null; }
  until cat; do
    berth_flag_as_lost "$2"
    IFS= read -r -d '' -n 1 first || break
    printf '\n[Berth could not store some output here]\n'
    if [[ -n $first ]]; then printf %s "$first"; else printf '\0'; fi
  done
  trap - EXIT
}

# Opens descriptors 6 and 7, to be the command's stdout and stderr. Arguments: the two files, and the flag file.
berth_open_streams() {
  exec 6> >(berth_copy "$1" "$3")
  berth_copiers=("$!")
  exec 7> >(berth_copy "$2" "$3")
  berth_copiers+=("$!")
}

berth_is_copying() { kill -0 "${berth_copiers[0]}" || kill -0 "${berth_copiers[1]}"; } 2>/dev/null

# Tells whether any process but the two copiers has the pipes open. Without /proc, it assumes so.
berth_streams_are_open() {
  local file copier
  [[ -d /proc/self/fd ]] || return 0
  for file in /proc/[0-9]*/fd/[1-9]*; do
    for copier in "${berth_copiers[@]}"; do
      [[ $file == /proc/$copier/* || ! $file -ef /proc/$copier/fd/0 ]] || return 0
    done
  done
  return 1
}

# Waits for the copiers once the command has exited. A child such as tee gets two seconds for its last lines, and
# this fails if one (a daemon, say) has the pipes open after that. Otherwise the disk is slow, and gets ten
# minutes before the output counts as lost. Argument: the flag file.
berth_await_streams() {
  local nap
  for nap in 0.001 0.002 0.007 0.02 0.02 0.05 0.1 0.1 0.2 0.2 0.3 0.5 0.5; do
    berth_is_copying || return 0
    sleep "$nap"
  done
  ! berth_streams_are_open || return
  for ((nap = 0; nap < 1200; nap++)); do
    berth_is_copying || return 0
    sleep 0.5
  done
  berth_flag_as_lost "$1"
}
