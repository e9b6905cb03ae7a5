# shellcheck shell=bash
# Arguments: MODE HOME BASE COMMAND_FILE WORDS...
# Builds a layer by running WORDS, or waits for whoever does, and prints the build's number.
#
# Each try has a numbered folder in HOME, and belongs to the process whose mkdir made it. That is
# atomic on NFS, and no lock is ever broken: after a dead builder, the next number is used.
#   log     the tools' output
#   beat    the time, rewritten while the builder lives
#   state   empty at first; its first line is "built", "built unread", "failed TIME ATTEMPT" or
#           "abandoned"
#   unread  a file that nothing reads, so a purge of old files takes it no later than any other
#   from    the snapshots of local packages that it is built from
#   sources see build-sources.sh
#   prefix  the result, which nobody uses before the state is "built"
# HOME.lock keeps storage() from freeing HOME under a build.
. ./build-state.sh # included
. ./build-sources.sh # included

mode=$1 home=$2 base=$3 command_file=$4
shift 4
name=${home##*/}
silence=${BERTH_BUILD_SILENCE:-90}
long_ago=600
not_here=69
snapshots='' changed=''
for variable in "${!BERTH_PACKAGE_@}"; do snapshots+=${!variable}:; done

# The output may be a link that gets cut, and the build goes on without it.
trap '' PIPE
say() { echo "berth: $*" >&2; }

read_state() {
  berth_refresh "$try"
  berth_read_state "$try"
  [[ -n $state ]]
}

abandon() {
  echo abandoned >>"$try/state" || return
  read_state
  [[ $state != abandoned ]] || discard
}

discard() {
  chmod -R u+rwX "$try/prefix" 2>/dev/null
  rm -rf -- "$try/prefix"
}

# The heartbeat. It ignores the signals that kill the builder, so it can mark the build abandoned.
beat() {
  trap '' HUP INT TERM USR1 USR2
  while kill -0 $$; do
    date +%s >"$try/beat"
    : >"$home.lock"
    sleep 1
  done
  rm -f -- "$home.lock"
  abandon
}

finish() {
  echo "$1" >>"$try/state" || exit
  kill -KILL "$heart" 2>/dev/null
  rm -f -- "$home.lock"
}

build() {
  local status folders
  [[ -z $snapshots ]] || echo "$snapshots" >"$try/from"
  : >"$try/state" && echo "$name" >"$try/unread" && mkdir -p -- "$home/files" || exit
  heart=$(
    beat </dev/null >/dev/null 2>&1 &
    echo $!
  )
  say "building $name on $HOSTNAME"
  (
    trap - PIPE
    cd -- "$home/files" && BERTH_BUILDING=1 exec "$@" build "$try/prefix" "$home/files"
  ) 2>&1 | tee "$try/log" >&2
  status=${PIPESTATUS[0]}
  ((status)) || berth_record_sources "$try" || status=1
  case $status in
    0)
      # A single image file cannot be purged in part, and each use reads it.
      folders=("$try"/prefix/*/)
      if [[ -d ${folders[0]-} ]]; then finish 'built unread'; else finish built; fi
      ;;
    "$not_here")
      discard
      finish abandoned
      exit "$not_here"
      ;;
    *)
      # Free the space before writing the state, since a full disk may be the cause.
      discard
      finish "failed $(date +%s) ${BERTH_ATTEMPT:-1}"
      say "the build of $name failed with exit code $status. Its log is $try/log"
      exit 1
      ;;
  esac
  read_state
}

# A missing heartbeat is timed by this machine's clock alone, as the builder's may be minutes off.
await() {
  local heard=$SECONDS last=none now
  say "waiting for the build of $name that is under way. Its log is $try/log"
  until read_state; do
    now=
    read -r now 2>/dev/null <"$try/beat"
    [[ $now == "$last" ]] || heard=$SECONDS
    last=$now
    if ((SECONDS - heard > silence || (SECONDS - heard > 5 && now > 0 && $(date +%s) - now > long_ago))); then
      say "that build has stopped, so it starts again"
      abandon || exit
    else
      sleep 1
    fi
  done
}

# Work that was submitted before a build failed shares the failure, for a while. Later work, and a
# later attempt, tries again.
shares_failure() {
  [[ -f $command_file && ! $command_file -nt $try/state ]] &&
    ((${BERTH_ATTEMPT:-1} <= failed_attempt && $(date +%s) - failed_at < long_ago))
}

# A build from another snapshot may have failed for a mistake that this one has mended.
has_same_snapshots() {
  [[ ! -f $try/from || $(<"$try/from") == "$snapshots" ]]
}

# Freeing a layer moves its input files to "freed". Move them back, unless another task just has.
[[ -d $home ]] || mv -- "${home%/*/*}/envs/.scripts/freed/$name" "${home%/*}/" 2>/dev/null

number=1
while [[ -d $home/$base$((number + 1)) ]]; do ((number++)); done
for ((; ; number++)); do
  try=$home/$base$number
  witnessed=yes own=
  if complaint=$(mkdir -- "$try" 2>&1); then
    own=yes
    build "$@"
  elif [[ ! -d $try && $complaint != *xists* ]]; then
    say "cannot build $name: $complaint. If it was removed, call cluster.prepare(environment)."
    exit 1
  elif read_state; then
    witnessed=
  else
    await
  fi
  if [[ $state == built && ! $own ]] && ! berth_fits "$try"; then
    say "$changed is not as it was when $name was built, and an edit of that file needs a new build"
  elif [[ $state == built && ($witnessed || $mode != rebuild) ]]; then
    echo "$base$number"
    exit
  elif [[ $state == purged ]]; then
    say "$try has lost files, as when scratch is purged, so it is built again"
  elif [[ $state == failed ]] && has_same_snapshots && { [[ $witnessed ]] || shares_failure; }; then
    tail -n 50 "$try/log" >&2
    say "the build of $name failed, as shown above. cluster.prepare(environment) tries it again."
    exit 1
  fi
done
