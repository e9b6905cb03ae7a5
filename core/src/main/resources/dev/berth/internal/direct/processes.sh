# shellcheck shell=bash disable=SC2034,SC2154
# Processes and a lock, with /proc or else ps. A process is named PID@START@BOOT, so that it is not
# confused with one that has the same pid later or after a reboot.
. ../wrapper/proc.sh # included

set +m
shopt -s nullglob
export LC_ALL=C
proc=/proc
# A job may itself submit jobs, and their processes must not count as its own.
unset BERTH_DIRECT_JOB BERTH_PACKED BERTH_SSH
grace_tenths=50
if [[ -r $proc/self/stat ]]; then
  read -r boot <"$proc/sys/kernel/random/boot_id"
else
  proc=
  boot=$(PATH=$PATH:/usr/sbin sysctl -n kern.bootsessionuuid)
fi 2>/dev/null

# Sets "process" to the name of the process with pid $1. Fails if that has ended.
identify() {
  local pid=$1 line=
  if [[ -n $proc ]]; then
    berth_read_whole line 2>/dev/null <"$proc/$pid/stat"
    # shellcheck disable=SC2086
    set -- ${line##*) }
    process=$pid@${20-}@$boot
  else
    # shellcheck disable=SC2046
    set -- $(TZ=UTC ps -o stat= -o lstart= -p "$pid")
    process=$pid@${3-}${4-}-${5-}-${6-}@$boot
  fi
  [[ ${1:-Z} != Z* ]]
}

identify_self() {
  identify "${BASHPID:-$(exec sh -c 'echo $PPID')}"
}

alive() {
  local process
  [[ -n $1 ]] && identify "${1%%@*}" && [[ $process == "$1" ]]
}

any_alive() {
  local one
  for one; do alive "$one" && return; done
  return 1
}

signal() {
  local one
  for one in "${@:2}"; do alive "$one" && kill "-$1" "${one%%@*}"; done 2>/dev/null
}

# Prints "PID PARENT GROUP SESSION" for the user's processes. BSD ps gives no session.
process_table() {
  local file line
  [[ -n $proc ]] || { ps -U "$UID" -o pid= -o ppid= -o pgid= && return; }
  for file in "$proc"/[0-9]*/stat; do
    { [[ -O $file ]] && berth_read_whole line <"$file"; } || continue
    # shellcheck disable=SC2086
    set -- ${line##*) }
    echo "${line%% *} $2 $3 $4"
  done 2>/dev/null
}

# Prints the pids of the processes that were started with the variable of the job script $1. Only
# that shows whose a process is once it has left the session and its parent has ended.
marked_processes() {
  local line
  if [[ -n $proc ]]; then
    grep -lsF "BERTH_DIRECT_JOB=$1" "$proc"/[0-9]*/environ </dev/null | cut -d / -f 3
  else
    ps axeww -o pid= -o command= | while read -r line; do
      [[ "$line " != *" BERTH_DIRECT_JOB=$1 "* ]] || echo "${line%% *}"
    done
  fi
}

# Adds to "family" the processes of the job script $1: the members of its process group and of
# session $2, those with its variable, and all that descends from them, except this process.
find_family() {
  local pid parent group session self process grew=1 parents=() chosen=() leader=${1%%@*}
  identify_self
  self=${process%%@*}
  while read -r pid parent group session; do
    [[ $pid == "$self" ]] || parents[pid]=$parent
    [[ $pid != "$self" && ($group == "$leader" || $session == "${2:-none}") ]] && chosen[pid]=1
  done <<<"$(process_table)"
  for pid in $(marked_processes "$1"); do chosen[pid]=1; done
  while ((grew && ${#chosen[@]})); do
    grew=0
    for pid in "${!parents[@]}"; do
      [[ -z ${chosen[pid]-} && -n ${chosen[parents[pid]]-} ]] && chosen[pid]=1 && grew=1
    done
  done
  for pid in "${!chosen[@]}"; do identify "$pid" && family+=("$process"); done
}

# Gives "family" a few seconds to end, then kills it and what it has started since.
finish_family() {
  local tenth
  for ((tenth = 0; tenth < grace_tenths; tenth++)); do
    any_alive "${family[@]}" || return 0
    sleep 0.1
  done
  find_family "$@"
  signal KILL "${family[@]}"
}

# Runs a command in a session of its own where that can be had, away from the terminal and from sshd.
in_new_session() {
  if command -v setsid >/dev/null; then
    setsid "$@"
  elif command -v perl >/dev/null; then
    perl -MPOSIX -e 'setsid; exec @ARGV' "$@"
  else
    "$@"
  fi
}

# The lock is one file, named "free" or for its holder. Taking it is a rename, also from a holder
# that has died, so only one taker can win.
lock() {
  local token process
  identify_self || fail "Plain processes need /proc or ps, and $HOSTNAME has neither."
  holder=$state/lock/$process
  if [[ ! -d $state/lock ]]; then
    mkdir -p "$state/queue" "$state/running" "$state/new.$process/lock" || exit
    : >"$state/new.$process/lock/free"
    mv "$state/new.$process/lock" "$state/" 2>/dev/null
    rm -rf "$state/new.$process"
  fi
  until mv "$state/lock/free" "$holder" 2>/dev/null; do
    [[ -w $state/lock ]] || fail "The queue's folder $state is gone or not writable."
    for token in "$state"/lock/*@*; do
      alive "${token##*/}" || { mv "$token" "$holder" 2>/dev/null && return; }
    done
    sleep "0.0$((RANDOM % 7 + 2))"
  done
}

unlock() {
  mv "$holder" "$state/lock/free"
}

fail() {
  echo "$*" >&2
  exit 1
}
