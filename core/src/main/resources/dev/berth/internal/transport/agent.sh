# shellcheck shell=bash
# Serves requests from standard input, side by side, until it ends.
#   request: "SLOT CODE_BYTES INPUT_BYTES\n" CODE NUL INPUT    (slot 0 runs here, with no reply)
#   reply:   "SLOT STATUS OUT_BYTES ERR_BYTES\n" OUT ERR "\n"
# Descriptor 8 is a FIFO that holds one token, the right to reply. Descriptor 9 takes the replies.

berth_open() {
  local base
  for base in /dev/shm "${TMPDIR:-/tmp}" /tmp "$HOME"; do
    berth_tmp=$(mktemp -d "$base/berth-session.XXXXXX" 2>/dev/null) && break
  done
  mkfifo "$berth_tmp/token" || {
    echo "Berth needs mktemp, mkfifo and a writable /tmp on $HOSTNAME." >&2
    exit 1
  }
  trap berth_close EXIT
  trap exit HUP TERM PIPE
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

berth_close() {
  local file pid
  for file in "$berth_tmp"/relay.*/pid; do
    read -r pid <"$file" && kill -- "-$pid"
  done 2>/dev/null
  rm -rf "$berth_tmp"
}

berth_read_code() {
  local LC_ALL=C
  if ((berth_modern)); then
    IFS= read -r -N "$1" berth_code && read -r -d '' _
  else
    IFS= read -r -d '' berth_code
  fi
}

berth_read_input() {
  local have=0 before=-1
  # GNU head reads no further than it is asked to; BSD head would swallow the next request.
  : "${berth_exact:=$(printf ab | { head -c 1 >/dev/null && cat; })}"
  if [[ $berth_exact == b ]]; then
    head -c "$1" >"$2" && (($(wc -c <"$2") == $1))
  else
    berth_exact=no
    : >"$2"
    while ((have < $1 && have > before)); do
      dd bs=$(($1 - have)) count=1 2>/dev/null >>"$2"
      before=$have
      have=$(wc -c <"$2")
    done
    ((have == $1))
  fi
}

# A reply leaves in one write, since sshd holds a second small one back for a round trip.
berth_reply() {
  local LC_ALL=C file=$berth_tmp/$1 out err
  trap '' PIPE
  # With the session's folder gone the output is lost, and must not pass for an empty one.
  [[ -f $file.out && -f $file.err ]] || {
    kill $$
    return
  }
  if ! IFS= read -r -d '' -n 700 out <"$file.out" && ! IFS= read -r -d '' -n 250 err <"$file.err" &&
    [[ -n ${out+read} && -n ${err+read} ]]; then
    read -r -u 8 _
    echo -n "$1 $2 ${#out} ${#err}"$'\n'"$out$err"$'\n' >&9
    echo >&8
  else
    { read -r out _ && read -r err _; } < <(wc -c "$file.out" "$file.err")
    if ((out + err < 65536)); then
      berth_frame "$1 $2 $out $err" "$file" >"$file.reply" || kill $$
      read -r -u 8 _
      cat "$file.reply" >&9
      echo >&8
    else
      read -r -u 8 _
      berth_frame "$1 $2 $out $err" "$file" spent >&9
      echo >&8
    fi
  fi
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
    berth_input=/dev/null
    if ((berth_input_size > 0)); then
      berth_input=$berth_tmp/$berth_slot.in
      berth_read_input "$berth_input_size" "$berth_input" || return
    fi
    {
      (eval "$berth_code") <"$berth_input" >"$berth_tmp/$berth_slot.out" \
        2>"$berth_tmp/$berth_slot.err" 8>&- 9>&-
      berth_status=$?
      ((berth_input_size == 0)) || : >"$berth_input"
      berth_reply "$berth_slot" "$berth_status"
    } </dev/null >/dev/null 2>&1 &
    disown
  done
}
