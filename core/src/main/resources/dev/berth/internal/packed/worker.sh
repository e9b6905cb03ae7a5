# shellcheck shell=bash disable=SC2015,SC2034,SC2154,SC2329,SC2317
# A worker of a packed sweep: a batch job that runs points, as many at once as fit, until none is left.
# The scheduler's job script sources it, after setting what spi/Submission.java lists, and berth_batch, the folder
# of this call to the scheduler. settings.sh in that folder, from WorkerFiles.java, sets these:
#   berth_run, berth_points    the run directory, and the points, with like ones together
#   berth_group_*              for each run of like points: their number, what one needs, and its wrapper's settings
#   berth_asked_*, berth_margin   what was asked for the worker, and how long before its limit its points must stop
#   berth_workers, berth_parallel the number of workers, and how many points they may run at once between them
# Every name starts with berth_, or is local to a function that starts no point, because setting a variable that
# the user's login exports would change it for the commands too.
# shellcheck disable=SC2046 # The names are single words.
berth_scheduler_functions=$(declare -f $(declare -F | grep -o ' berth_.*'))
. ../rundir/refresh.sh # included
. ../direct/slots.sh # included
. ./setup.sh # included
. ./claims.sh # included
. ./strays.sh # included

# A worker's first points need not fit, or some might never run.
# A point without a time limit gets what the worker has left. So it starts only if the longest so far would fit.
berth_has_time_for() {
  [[ -z $berth_end || -n $berth_is_fresh ]] && return
  local needs=${berth_group_seconds[$1]}
  ((needs)) || needs=$((berth_longest + 1))
  ((SECONDS + needs <= berth_end))
}

# Tells whether a point of group $1 can start now, and chooses its devices.
berth_fits() {
  ((${#berth_held[@]} < berth_parallel)) &&
    ((berth_memory == 0 || berth_used_memory + berth_group_memory[$1] <= berth_memory)) &&
    berth_has_time_for "$1" &&
    berth_find_slot "${berth_group_cpus[$1]}" "${berth_group_gpus[$1]}" "$BERTH_CPUS" "$berth_devices"
}

berth_count_use() {
  local pid
  berth_free_all_slots
  berth_used_memory=0
  for pid in "${!berth_held[@]}"; do berth_add_use "$pid"; done
}

berth_add_use() {
  local group=${berth_group_of[$1]}
  berth_take_slot "${berth_group_cpus[group]}" "${berth_devices_of[$1]}"
  berth_used_memory=$((berth_used_memory + berth_group_memory[group]))
}

# Starts the point of claim $1, in group $2, on the chosen devices.
berth_start_point() {
  BERTH_PACKED=$berth_self/$1/ BERTH_CPUS=${berth_group_cpus[$2]} CUDA_VISIBLE_DEVICES=$berth_chosen \
    BERTH_POINT_SETTINGS=$berth_inherited${berth_group_settings[$2]} \
    "$BASH" "$berth_batch/point.sh" "${berth_points[${1%-*}]}" "${berth_end:+$((berth_end - SECONDS))}" </dev/null 9>&- &
  berth_held[$!]=$1 berth_group_of[$!]=$2 berth_devices_of[$!]=$berth_chosen berth_started[$!]=$SECONDS
  berth_add_use $!
}

# Starts all that fits: first the points that wait to run again, and then new ones, the largest first.
berth_fill() {
  local berth_claim berth_group
  ! berth_is_file "$berth_batch/cancelled" || berth_cause=terminated
  berth_list_again
  for berth_claim in "${berth_again[@]}"; do
    berth_find_group "${berth_claim%-*}"
    if [[ -z $berth_cause ]] && berth_fits "$berth_group" && berth_claim_again "$berth_claim"; then
      berth_start_point "$berth_claimed" "$berth_group"
    fi
  done
  for berth_group in "${!berth_next[@]}"; do
    ((berth_used_cpus < BERTH_CPUS)) || break
    while [[ -z $berth_cause ]] && berth_fits "$berth_group" && berth_claim_new "$berth_group"; do
      berth_start_point "$berth_claimed" "$berth_group"
    done
  done
  ((${#berth_held[@]} == 0)) || berth_is_fresh=
}

# Frees the slot of the wrapper with pid $1, which has ended. point.sh explains its exit code.
berth_end_point() {
  local code claim=${berth_held[$1]} group=${berth_group_of[$1]} took=$((SECONDS - berth_started[$1]))
  wait "$1" 2>/dev/null
  code=$?
  # Looking for what a point left behind would be much of the cost of a short one that has only CPUs.
  ((code == 0 && took < 3 && berth_group_gpus[group] == 0)) || berth_kill_strays "$berth_self/$claim/"
  ((took < berth_longest || berth_group_seconds[group] > 0)) || berth_longest=$took
  unset "berth_held[$1]" "berth_group_of[$1]" "berth_devices_of[$1]" "berth_started[$1]" "berth_told[$1]"
  berth_count_use
  ((code == 0)) || berth_ended_claims+=("$claim")
  # A scheduler may tell only a point's steps of a preemption.
  ((code != 76)) || [[ -n $berth_cause ]] || berth_on_warning
  # No attempt is counted for a command that could not start, as on a full disk, so it is not tried again at once.
  if ((code == 0 || code == 75 || code == 76 || code > 128)); then berth_blocked_since=; else berth_note_blocked; fi
}

# Finds wrappers that were killed before they could say so, and stops the points that a client has cancelled.
berth_check_points() {
  local pid position
  for pid in "${!berth_held[@]}"; do
    position=${berth_held[pid]%-*}
    if ! kill -0 "$pid" 2>/dev/null; then
      berth_end_point "$pid"
    elif [[ -z ${berth_told[pid]-} ]] && berth_is_file "$berth_run/points/${berth_points[position]}/cancelled"; then
      berth_told[pid]=yes
      kill -TERM "$pid"
    fi
  done 2>/dev/null
}

# Only a resumable point is warned. The others go on until TERM comes, and may still finish.
berth_on_warning() {
  local pid group
  [[ -n $berth_cause ]] || berth_cause=warned
  for pid in "${!berth_held[@]}"; do
    group=${berth_group_of[pid]}
    [[ -z ${berth_group_signal[group]} ]] || kill -s "${berth_group_signal[group]}" "$pid"
  done 2>/dev/null
}

berth_on_term() {
  berth_cause=terminated
  ((${#berth_held[@]} == 0)) || kill -TERM "${!berth_held[@]}" 2>/dev/null
}

# Runs points until none runs and none can start.
berth_serve() {
  local berth_word berth_pid berth_was_paused berth_checked=$SECONDS berth_looked=$SECONDS
  while :; do
    berth_release_ended
    berth_was_paused=
    if ((SECONDS < berth_pause_until)); then berth_was_paused=yes; else berth_fill; fi
    if ((${#berth_held[@]} == 0)); then
      [[ -z $berth_cause && -d $berth_batch ]] || return
      if [[ -n $berth_was_paused ]] || ((SECONDS < berth_pause_until)); then
        ((SECONDS - ${berth_blocked_since:=$SECONDS} < 60)) || return
      else
        berth_blocked_since=
        berth_recover_points && continue
        return
      fi
    fi
    # A timeout can split a line, and then berth_check_points finds that wrapper.
    if read -r -t 1 berth_word berth_pid <&8 && [[ $berth_word == ended && -n ${berth_held[berth_pid]-} ]]; then
      berth_end_point "$berth_pid"
    fi
    ((SECONDS == berth_checked)) || { berth_checked=$SECONDS && berth_check_points; }
    # A point that was being started as TERM came has not had it. A second one does no harm.
    [[ $berth_cause != terminated ]] || berth_on_term
    if ((${#berth_next[@]} == 0 && berth_used_cpus < BERTH_CPUS && SECONDS - berth_looked >= 60)); then
      berth_looked=$SECONDS
      berth_recover_points
    fi
  done
}

# shellcheck source=/dev/null
. "$berth_batch/settings.sh" || exit
berth_self=${berth_scheduler_id//[^A-Za-z0-9_.]/_}@$RANDOM$RANDOM.$$
berth_cause='' berth_is_fresh=yes berth_held=() berth_longest=0 berth_told=()
trap berth_on_warning USR2
trap berth_on_term TERM
berth_read_grant
berth_prepare_wrappers
berth_count_use
berth_open_messages && berth_open_claims || { echo "Berth: cannot write in $berth_batch from $HOSTNAME." && exit 122; }
berth_guard_against_strays
berth_recover_points
berth_serve
berth_close_claims

if ! berth_work_is_left; then
  # A job that waits for the sweep looks for this file.
  [[ ! -d $berth_batch ]] || { mkdir "$berth_batch/worker-$berth_index" && echo SUCCEEDED >"$berth_batch/worker-$berth_index/done"; }
  exit 0
elif [[ -n $berth_cause ]]; then
  berth_requeue "$berth_cause"
elif [[ -n $berth_blocked_since ]]; then
  echo "Berth: no point can start on $HOSTNAME. Check that $berth_run is whole, and that its disk or quota is not full."
  exit 122
elif [[ -n $berth_is_fresh ]]; then
  echo "Berth: no point that is left fits in this worker's $BERTH_CPUS CPUs and GPUs \"$berth_devices\"."
  exit 1
else
  berth_requeue limit
fi
exit 143
