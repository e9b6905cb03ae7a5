# shellcheck shell=bash
# Carries a command's output to its files through pipes. Were the files its streams, a program that
# opens /dev/stderr would empty one, and nobody would learn of a write that failed.
# A flag file says whether all was stored. It is written beforehand, since a full disk takes no new file.

berth_create_flag() { echo whole >"$1" && berth_output_is_whole "$1"; }

berth_output_is_whole() {
  local word
  read -r word <"$1" && [[ $word == whole ]]
} 2>/dev/null

# The file keeps its block if it can, for the wrapper's last marker.
berth_flag_as_lost() {
  echo lost 1<>"$1"
  ! berth_output_is_whole "$1" || : >"$1"
}

# Appends standard input to the file $1, whose flag is $2. What cannot be written is dropped, so
# that the command goes on. cat starts at once, since the command may take every process there is.
berth_copy() {
  local LC_ALL=C first
  berth_own_flag=$2
  # A scheduler may signal every process of a job, and the command's last lines come after that.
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

# Opens descriptors 6 and 7 for the command. Arguments: the two files, and the flag.
berth_open_streams() {
  exec 6> >(berth_copy "$1" "$3")
  berth_copiers=("$!")
  exec 7> >(berth_copy "$2" "$3")
  berth_copiers+=("$!")
}

berth_is_copying() { kill -0 "${berth_copiers[0]}" || kill -0 "${berth_copiers[1]}"; } 2>/dev/null

# Tells whether some process can still write to the streams. Without /proc, one may.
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

# Gives a child such as tee two seconds for its last lines, and fails if the streams are still held
# then, as a daemon holds them. A slow disk gets ten minutes. Argument: the flag.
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
