# shellcheck shell=bash disable=SC2034,SC2154
# A queue with no daemon: whoever holds the lock starts what fits. In the machine's folder:
#   machine          what the machine is known by if its name changes
#   queue/ID         a link to the folder of a submission that has jobs left
#   running/ID_INDEX "CPUS DEVICES STARTED", then a line each for its keeper and its job script
# A job's keeper is the process that starts its script, waits for it and records how it ended.
# In a submission's folder, request.sh says what it needs, and under direct/:
#   granted.sh       its id, and the CPU count and devices that it may choose from
#   environment.sh   the submitter's variables, until the last job ends
#   next             the first index that has not started
#   again/INDEX      it waits to run again
#   cancel/INDEX     who cancelled it
#   ended/INDEX      "STATE CODE REASON" for each attempt
#   ended/INDEX.as   "STATE REASON" for the running attempt, if a test has interrupted it
. ./slots.sh # included

now() {
  now=${EPOCHSECONDS:-$(date +%s)}
}

# Reads the submission in folder $1. Fails if it is gone.
# shellcheck disable=SC1091
load() {
  folder=$1 records=$1/direct after_end=()
  [[ -f $records/next ]] && source "$folder/request.sh" && source "$records/granted.sh" || return
  read -r next <"$records/next"
}

load_id() {
  local link
  printf -v link '%s/queue/%09d' "$state" "$1"
  load "$link"
}

# Reads the file of running job $1.
load_running() {
  keeper='' script=''
  { read -r held_cpus held_devices started && read -r keeper && read -r script; } <"$1"
}

set_next() {
  next=$1
  # Writing in place leaves no moment at which the file is empty.
  echo "$next" 1<>"$records/next"
}

is_waiting() {
  [[ -e $records/again/$1 ]] || { (($1 >= next && $1 < size)) && [[ ! -e $records/cancel/$1 ]]; }
}

# Records that the loaded submission's running job $1 has ended as "$2 $3 $4".
end_attempt() {
  local outcome=$2 reason=$4
  if [[ -e $records/cancel/$1 ]]; then
    outcome=CANCELLED
    read -r reason <"$records/cancel/$1"
    rm -f "$records/again/$1"
  elif [[ -s $records/ended/$1.as ]]; then
    read -r outcome reason <"$records/ended/$1.as"
    rm -f "$records/ended/$1.as"
    [[ $outcome$resumable != PREEMPTED1 ]] || : >"$records/again/$1"
  elif [[ -s $records/again/$1 ]]; then
    read -r outcome reason <"$records/again/$1"
    : >"$records/again/$1"
  fi
  echo "$outcome $3 $reason" >>"$records/ended/$1"
  rm -f "$state/running/${id}_$1"
}

# Kills what is left of the job script $1, whose keeper has died. Its pid may be another's by now.
kill_marked() {
  local pid
  for pid in $(marked_processes "${1:-none}"); do kill -KILL "$pid"; done 2>/dev/null
}

# Ends the jobs whose processes died and left no record, and adds up the others' CPUs and GPUs.
count_running() {
  local file job index reason
  berth_free_all_slots
  running=()
  for file in "$state"/running/*; do
    job=${file##*/} index=${file##*_}
    load_running "$file"
    if any_alive "$keeper" "$script"; then
      berth_take_slot "$held_cpus" "$held_devices"
      running[${job%_*}]=$((${running[${job%_*}]:-0} + 1))
    elif ! load_id "${job%_*}"; then
      rm -f "$file"
    else
      kill_marked "$script"
      reason="its processes were killed"
      [[ -z $keeper || $keeper == *@"$boot" ]] || reason="the machine restarted"
      ((resumable)) && [[ -n $script ]] && : >>"$records/again/$index"
      end_attempt "$index" NODE_FAILED - "$reason"
    fi
  done
}

# Prints "met", "pending" or "failed" for job $3 of the submission in $2, whose own folder is $1.
dependency() {
  local outcome='' word
  if [[ -s $1/done ]]; then
    read -r outcome _ <"$1/done"
  elif load "$2" && [[ -L $state/queue/$(printf %09d "$id") ]] &&
    { is_waiting "$3" || [[ -e $state/running/${id}_$3 ]]; }; then
    echo pending
    return
  elif [[ -f $2/direct/ended/$3 ]]; then
    while read -r word _; do outcome=$word; done <"$2/direct/ended/$3"
  fi
  [[ $outcome == SUCCEEDED ]] && echo met || echo failed
}

# The list may name all points of a large sweep, and is read at the end of each, so this begins with the last.
have_ended() {
  local i
  for ((i = ${#after_end[@]} - 3; i >= 0; i -= 3)); do
    [[ $(dependency "${after_end[i]}" "${after_end[i + 1]}" "${after_end[i + 2]}") != pending ]] || return
  done
}

dependencies_met() {
  local verdicts i wanted
  ((${#after[@]} + ${#after_end[@]} == 0)) || [[ -e $records/released ]] && return
  verdicts=$(
    have_ended || echo pending
    wanted=("${after[@]}") skipped=
    for ((i = 0; i < ${#wanted[@]}; i += 3)); do
      [[ ${wanted[i + 1]} != "$skipped" ]] || continue
      dependency "${wanted[i]}" "${wanted[i + 1]}" "${wanted[i + 2]}"
      # The points of a large sweep start in order, so those far from their turn are not looked at yet.
      [[ $folder != "${wanted[i + 1]}" ]] || ((wanted[i + 2] <= next + 100)) || { skipped=$folder && echo pending; }
    done
  )
  case $verdicts in
    *failed*) cancel_submission "a job that it depends on did not succeed" ;;
    *pending*) ;;
    *) : >"$records/released" && return ;;
  esac
  return 1
}

# Sets "index" to the loaded submission's next job, or fails if none waits.
choose_index() {
  local file
  for file in "$records"/again/*; do
    index=${file##*/}
    [[ -e $state/running/${id}_$index ]] || return 0
  done
  index=$next
  while [[ -e $records/cancel/$index ]]; do index=$((index + 1)); done
  ((index == next)) || set_next "$index"
  ((index < size))
}

start_job() {
  now
  echo "$cpus ${berth_chosen:--} $now" >"$state/running/${id}_$index" || exit
  if ((index == next)); then set_next $((index + 1)); else rm -f "$records/again/$index"; fi
  # The keeper closes its output once it has put its name in the file.
  : "$(in_new_session "$BASH" "$folder/direct.sh" "$state" launch "$id" "$index" "$berth_chosen" \
    </dev/null 2>>"$folder/scheduler.log")"
  berth_take_slot "$cpus" "$berth_chosen"
  running[id]=$((${running[id]:-0} + 1))
}

# Starts what fits of the loaded submission, and notes in "waits" why the rest does not.
start_submission() {
  local index
  while choose_index; do
    if ! dependencies_met; then
      waits[id]=dependency
      choose_index || break
    elif ((${running[id]:-0} >= parallel)); then
      waits[id]=parallel
    elif ! berth_find_slot "$cpus" "$gpus" "$capacity" "$devices"; then
      waits[id]=$berth_lacking
    else
      start_job
      continue
    fi
    return
  done
  ((${running[id]:-0})) || rm -f "$records/environment.sh" "$folder"
}

# Allocations go first, since a person waits for them. Needs the lock.
dispatch() {
  local link pass
  waits=()
  count_running
  for pass in 1 0; do
    for link in "$state"/queue/*; do
      if ! load "$link"; then
        rm -f "$link"
      elif ((interactive == pass)); then
        start_submission
      fi
    done
  done
}

cancel_job() {
  local file=$state/running/${id}_$1
  if [[ -e $file && ! -e $records/cancel/$1 ]]; then
    # A job script that is not in the file yet looks for this mark before it runs.
    echo "$2" >"$records/cancel/$1"
    load_running "$file"
    [[ -z $script ]] ||
      in_new_session "$BASH" "$folder/direct.sh" "$state" stop "$script" </dev/null >/dev/null 2>&1
  elif [[ ! -e $file ]] && is_waiting "$1"; then
    echo "$2" >"$records/cancel/$1"
    echo "CANCELLED - $2" >>"$records/ended/$1"
    [[ ! -e $records/again/$1 ]] || rm -f "$records/again/$1"
  fi
}

cancel_submission() {
  local index
  for ((index = 0; index < size; index++)); do cancel_job "$index" "$1"; done
}

# Runs job $1 of the loaded submission on devices $2, and then lets the next one start.
keep() {
  local file=$state/running/${id}_$1 pid code outcome=SUCCEEDED reason='' family=()
  identify_self && echo "$process" >>"$file"
  exec >&2
  SECONDS=0
  set -m
  (
    identify_self && echo "$process" >>"$file"
    [[ ! -e $records/cancel/$1 ]] && cd -P "$folder" || exit 143
    # shellcheck disable=SC2016
    exec env -i "$BASH" -c 'source direct/environment.sh 2>/dev/null
      BERTH_DIRECT_JOB=$1 exec "$BASH" job.sh "${@:2}"' berth "$process" "$id" "$1" "$2"
  ) &
  pid=$!
  set +m
  wait "$pid" 2>/dev/null
  code=$?
  { echo "$SECONDS" && times; } >"$records/ended/$1.usage"
  ((code == 0)) || outcome=FAILED
  ((code > 128 && code < 160)) && reason="killed by signal $(kill -l "$code")"
  # What a job leaves behind would go on using the GPUs that the next one gets.
  load_running "$file" 2>/dev/null
  find_family "${script:-$pid@unknown}" $$
  signal TERM "${family[@]}"
  finish_family "${script:-$pid@unknown}" $$
  exec >/dev/null 2>&1
  lock
  end_attempt "$1" "$outcome" "$code" "$reason"
  dispatch
  unlock
}
