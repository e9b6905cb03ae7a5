# shellcheck shell=bash disable=SC2034,SC2154
# Arguments: the machine's folder, an action, and the action's own.

# Run in a submission's folder, with the submitter's variables as input. Prints the id.
action_submit() {
  local last=0 link
  # shellcheck disable=SC1091
  source ./request.sh || exit
  check_request
  lock
  if ! load "$PWD"; then
    [[ $(cat "$state/machine" 2>/dev/null) == "$(machine_id)" ]] || machine_id >"$state/machine"
    [[ ! -f $state/last-id ]] || read -r last <"$state/last-id"
    id=$((last + 1))
    echo "$id" 1<>"$state/last-id" &&
      mkdir -p direct/again direct/cancel direct/ended &&
      cat >direct/environment.sh &&
      echo "id=$id capacity=$capacity devices='$devices'" >direct/granted.sh &&
      printf -v link '%s/queue/%09d' "$state" "$id" &&
      ln -s "$PWD" "$link" &&
      echo 0 >direct/next || exit
  fi
  echo "queued $id"
  dispatch
  unlock
}

# Job control gives a background process its own group, with no signal ignored.
action_launch() {
  load_id "$1" && cd / || exit
  set -m
  keep "$2" "$3" &
}

# Arguments: a job script, and optionally the tenths of a second from TERM to KILL.
action_stop() {
  local family=() grace_tenths=${2:-$grace_tenths}
  alive "$1" || return
  find_family "$1"
  signal TERM "$1"
  set -m
  finish_family "$1" &
}

# Prints a line for each submission, and one for each running, requeued or cancelled job of it.
action_list() {
  local link file
  lock
  dispatch
  now
  for link in "$state"/queue/*; do
    load "$link" || continue
    echo "submission $id $name $array $size $next $cpus $gpus $seconds ${waits[id]:--}"
    for file in "$state/running/${id}_"*; do
      load_running "$file"
      echo "running ${file##*_} $((now - started)) $held_devices"
    done
    for file in "$records"/again/*; do echo "again ${file##*/}"; done
    for file in "$records"/cancel/*; do echo "cancel ${file##*/}"; done
  done
  unlock
}

# Arguments: FOLDER/INDEX or FOLDER/all for each submission's folder.
action_history() {
  local job files file line loaded=''
  for job in "${many[@]}"; do
    [[ $loaded == "${job%/*}" ]] || load "${job%/*}" || { loaded='' && continue; }
    loaded=$folder
    files=("$records/ended/${job##*/}")
    [[ $job != */all ]] || files=("$records"/ended/*[0-9])
    for file in "${files[@]}"; do
      [[ -f $file ]] || continue
      while read -r line; do echo "$id $name $array ${file##*/} $line"; done <"$file"
    done
  done
}

# Arguments: "ids", "names" or "all", and then those.
action_cancel() {
  local by="cancelled by ${USER:-$(id -un)}" what=$1 link job loaded=''
  lock
  if [[ $what == ids ]]; then
    for job in "${many[@]:1}"; do
      [[ $loaded == "${job%_*}" ]] || load_id "${job%_*}" || { loaded='' && continue; }
      loaded=$id
      if [[ $job == *_* ]]; then cancel_job "${job#*_}" "$by"; else cancel_submission "$by"; fi
    done
  else
    for link in "$state"/queue/*; do
      load "$link" && [[ $what == all || " ${many[*]:1} " == *" $name "* ]] && cancel_submission "$by"
    done
  fi
  dispatch
  unlock
}

# For the testkit: ends running job $1 as PREEMPTED, with TERM and then KILL, or as OUT_OF_MEMORY, with KILL.
action_interrupt() {
  local index=0 family=()
  [[ $1 != *_* ]] || index=${1#*_}
  lock
  if ! load_id "${1%_*}" || ! load_running "$state/running/${id}_$index" 2>/dev/null; then
    unlock
    fail "It is not running."
  fi
  echo "$2 a test said so" >"$records/ended/$index.as"
  unlock
  if [[ $2 == PREEMPTED ]]; then
    # The job may have a checkpoint to write, so it gets the 30 seconds that Slurm gives by default.
    in_new_session "$BASH" "$folder/direct.sh" "$state" stop "$script" 300 </dev/null >/dev/null 2>&1
  else
    find_family "$script"
    # The job script goes first, or it would record the command's death as a plain failure.
    signal KILL "$script" "${family[@]}" || true
  fi
}

# Waits until the keepers have recorded the ends of the jobs with these ids, and of those that have
# exited or been cancelled. It writes nothing.
action_settle() {
  local file job token ended=" ${many[*]} " ending=()
  for file in "$state"/running/*; do
    job=${file##*/}
    load_running "$file" 2>/dev/null
    printf -v records '%s/queue/%09d/direct' "$state" "${job%_*}"
    if [[ $ended == *" $job "* || $ended == *" ${job%_0} "* || -e $records/cancel/${job#*_} ]] ||
      { [[ -n $script ]] && ! alive "$script"; }; then
      ending+=("$keeper" "$script")
    fi
  done
  SECONDS=0
  while any_alive "${ending[@]}" && ((SECONDS < 60)); do sleep 0.02; done
  # A keeper removes its file from "running" before it lets go of the lock.
  for token in "$state"/lock/*@*; do
    while [[ -e $token ]] && alive "${token##*/}" && ((SECONDS < 60)); do sleep 0.02; done
  done
}

# Prints the seconds and the CPU time of the latest attempt of job $2 in folder $1, if it has ended.
action_usage() {
  local file=$1/direct/ended/$2.usage
  [[ ! -f $file ]] || { head -n 1 "$file" && tail -n 1 "$file"; }
}

# Opens a shell with the devices of the allocation in folder $1.
action_shell() {
  { load "$1" && [[ -f $state/running/${id}_0 ]]; } || fail "The allocation is not running."
  load_running "$state/running/${id}_0"
  export CUDA_VISIBLE_DEVICES=${held_devices#-} CUDA_DEVICE_ORDER=PCI_BUS_ID
  exec env -u LC_ALL "${SHELL:-bash}"
}

# Prints the name of this machine's queue, which is an earlier one if the machine has been renamed.
action_name() {
  local queue links idle='' own
  own=$(machine_id)
  for queue in "$state" "${state%/*}"/*; do
    [[ -d $queue ]] || continue
    [[ $queue == "$state" ]] || is_own_queue "$queue" "$own" || continue
    links=("$queue"/queue/*)
    ((${#links[@]} == 0)) || { echo "${queue##*/}" && return; }
    idle=${idle:-$queue}
  done
  idle=${idle:-$state}
  echo "${idle##*/}"
}

# A queue that an older Berth began does not name its machine, but its processes show it.
is_own_queue() {
  local file
  [[ -z $2 || $(cat "$1/machine" 2>/dev/null) != "$2" ]] || return 0
  for file in "$1"/running/*; do
    load_running "$file" 2>/dev/null
    any_alive "$keeper" "$script" || continue
    echo "$2" >"$1/machine"
    return 0
  done
  return 1
}

# Argument: the profile's "direct.gpus", if it is set.
action_machine() {
  local device tool gpu_count=${1-}
  echo "cpus $(count_cpus)"
  echo "memory $(count_memory)"
  list_gpus | while read -r device; do echo "gpu $device"; done
  [[ -n $(list_gpus) ]] || echo "no-gpus $(why_no_gpus | head -n 1)"
  echo "bash $BASH_VERSION"
  for tool in env mkfifo mktemp ps setsid perl; do
    command -v "$tool" >/dev/null || [[ $tool == ps && -n $proc ]] || echo "missing $tool"
  done
}

action_survey() {
  action_machine "$@"
  action_list
}

[[ $2 == shell ]] || umask 077
state=$1
action=$2
shift 2
# Old versions of bash copy all arguments at each call of a function, and there may be thousands.
many=("$@")
set -- "${many[@]:0:3}"
"action_$action" "$@"
