# shellcheck shell=bash
# Serves requests from standard input, side by side, until it ends.
#   request: "SLOT CODE_BYTES INPUT_BYTES\n" CODE NUL INPUT    (slot 0 runs here, with no reply)
#   reply:   "SLOT STATUS OUT_BYTES ERR_BYTES\n" OUT ERR "\n"
# OUT and ERR each start with one byte of padding. The status is "no-room" if the request's input or
# output could not be stored, and "no-process" if a process that it needed did not start.
# Descriptor 8 is a FIFO that holds one token, the right to reply. Descriptor 9 takes the replies.
# Every name that a request can see starts with berth_, so that the login's variables stay as they are.

berth_open() {
  berth_bases=(/dev/shm "${TMPDIR:-/tmp}" /tmp /var/tmp "$HOME")
  berth_folders=() berth_base=-1
  # EXIT comes second, for the reason that command/supervise.sh gives.
  trap exit HUP TERM PIPE
  trap berth_close EXIT
  if ! berth_move || ! mkfifo "$berth_tmp/token"; then
    echo "Berth needs mktemp, mkfifo and free space in one of ${berth_bases[*]} on $HOSTNAME." >&2
    exit 1
  fi
  # Ctrl-C in a terminal reaches a session on this machine, and must not end it.
  trap : INT
  exec 8<>"$berth_tmp/token" 9>&1
  echo >&8
  berth_modern=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 401))
  # Under sshd, a "bash -c" that takes itself for the first shell reads ~/.bashrc, noise and all.
  ((SHLVL > 2)) || export SHLVL=3
  # Job control gives each request its own process group, with no signal ignored.
  set -m
}

# Makes the next folder with room the current one, $berth_tmp. It stays so while its file "usable"
# has content: a request that finds the folder full can empty that file without any space.
berth_move() {
  local tries
  for ((tries = 0; tries < ${#berth_bases[@]}; tries++)); do
    berth_base=$(((berth_base + 1) % ${#berth_bases[@]}))
    berth_tmp=${berth_folders[berth_base]-}
    if [[ ! -d $berth_tmp || ! -O $berth_tmp ]]; then
      berth_tmp=$(mktemp -d "${berth_bases[berth_base]}/berth-session.XXXXXX") || continue
      berth_folders[berth_base]=$berth_tmp
    fi
    berth_has_room "$berth_tmp/usable" 65536 && echo >"$berth_tmp/usable" && return
  done
  berth_tmp=/dev/null
  return 1
} 2>/dev/null

# Arguments: a file to try it with, and the number of bytes.
berth_has_room() {
  printf "%$2s" '' >"$1"
  local status=$?
  : >"$1"
  return $status
}

# The padding takes each file's first block, so a short output is stored even if the disk fills.
berth_prepare() {
  [[ -s $berth_tmp/usable ]] && printf '\36' >"$berth_tmp/$1.out" && printf '\36' >"$berth_tmp/$1.err"
} 2>/dev/null

berth_close() {
  local folder file pid
  for folder in "${berth_folders[@]}"; do
    for file in "$folder"/relay.*/pid; do
      read -r pid <"$file" && kill -- "-$pid"
    done
    rm -rf "$folder"
  done 2>/dev/null
}

berth_read_code() {
  local LC_ALL=C
  if ((berth_modern)); then
    IFS= read -r -N "$1" berth_code && read -r -d '' _
  else
    IFS= read -r -d '' berth_code
  fi
}

# Takes $1 bytes off standard input even if the file $2 has no room, and tells whether it has them.
berth_read_input() {
  local have=0 more
  # GNU head reads no further than it is asked to; BSD head would swallow the next request.
  : "${berth_exact:=$(printf ab | { head -c 1 >/dev/null && cat; })}"
  if [[ $berth_exact == b ]]; then
    head -c "$1" | { cat >"$2" || cat >/dev/null; }
    ((PIPESTATUS[0] == 0)) || exit
  else
    berth_exact=no
    : >"$2"
    while ((have < $1)); do
      more=$(dd bs=$(($1 - have)) count=1 | tee -a "$2" | wc -c)
      ((more > 0)) || exit
      have=$((have + more))
    done
  fi
  [[ -f $2 ]] && (($(wc -c <"$2") == $1))
} 2>/dev/null

# Replies with a status alone. Arguments: the slot and the status.
berth_say() {
  # A request's own trap would reply a second time; the session's must stay.
  ((BASH_SUBSHELL == 0)) || trap - EXIT
  read -r -u 8 _
  echo -n "$1 $2 0 0"$'\n\n' >&9
  echo >&8
}

berth_no_room() {
  { : >"$berth_tmp/usable"; : >"$berth_tmp/$1.in"; : >"$berth_tmp/$1.out"; } 2>/dev/null
  berth_say "$1" no-room
}

# Tells whether a long output is whole. Space may have come free since a write failed, and then the
# script has said so, or has failed with its output at the end of a block.
# Arguments: the files' stem, the status, and the size of standard output.
berth_reply_is_whole() {
  local said
  berth_has_room "$1.reply" 4096 || return
  (($3 >= 4096)) || return 0
  read -r -d '' -n 4096 said <"$1.err"
  [[ $said != *'write error: No space left'* ]] && (($2 == 0 || $3 % 4096 != 0))
}

# A reply leaves in one write, since sshd holds a second small one back for a round trip.
berth_reply() {
  local LC_ALL=C file=$berth_tmp/$1 out err
  trap '' PIPE
  if [[ ! -f $file.out || ! -f $file.err ]]; then
    berth_no_room "$1"
  elif ! IFS= read -r -d '' -n 700 out <"$file.out" && ! IFS= read -r -d '' -n 250 err <"$file.err" &&
    [[ -n ${out+read} && -n ${err+read} ]]; then
    trap - EXIT
    read -r -u 8 _
    echo -n "$1 $2 ${#out} ${#err}"$'\n'"$out$err"$'\n' >&9
    echo >&8
  elif ! { read -r out _ && read -r err _; } < <(wc -c "$file.out" "$file.err"); then
    berth_say "$1" no-process
  elif ! berth_reply_is_whole "$file" "$2" "$out"; then
    berth_no_room "$1"
  elif ((out + err < 65536)) && berth_frame "$1 $2 $out $err" "$file" >"$file.reply"; then
    berth_send cat "$file.reply"
  else
    berth_send berth_frame "$1 $2 $out $err" "$file" spent
  fi
}

# The client cannot recover from half a reply, so a failed write ends the session.
berth_send() {
  trap 'kill $$' EXIT
  read -r -u 8 _
  "$@" >&9 || exit
  echo >&8
  trap - EXIT
}

# A large reply is dropped before its last byte frees the slot, since the folder is in memory.
berth_frame() {
  echo "$1" && cat "$2.out" "$2.err" || return
  [[ -z ${3-} ]] || : >"$2.out" 2>"$2.err"
  echo
}

berth_serve() {
  berth_open
  while read -r berth_slot berth_size berth_input_size && berth_read_code "$berth_size"; do
    if ((berth_slot == 0)); then
      eval "$berth_code" </dev/null >/dev/null
      continue
    fi
    berth_prepare "$berth_slot" || { berth_move && berth_prepare "$berth_slot"; }
    berth_status=$? berth_input=/dev/null
    if ((berth_input_size > 0)); then
      berth_input=$berth_tmp/$berth_slot.in
      berth_read_input "$berth_input_size" "$berth_input" || berth_status=1
    fi
    if ((berth_status != 0)); then
      berth_no_room "$berth_slot"
      continue
    fi
    {
      # A bash that cannot fork sends TERM to its process group, and exits.
      trap : TERM
      trap 'berth_say "$berth_slot" no-process' EXIT
      (eval "$berth_code") <"$berth_input" >>"$berth_tmp/$berth_slot.out" \
        2>>"$berth_tmp/$berth_slot.err" 8>&- 9>&-
      berth_status=$?
      ((berth_input_size == 0)) || : >"$berth_input"
      berth_reply "$berth_slot" "$berth_status"
    } </dev/null >/dev/null 2>&1 &
    disown
  done
}
