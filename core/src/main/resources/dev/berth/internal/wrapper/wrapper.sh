# shellcheck shell=bash disable=SC2015,SC2034,SC2154,SC2329,SC2317
# Runs one attempt of a batch job's command, and records its start and end in markers. The scheduler's job
# script sources it on the node, after setting what spi/Submission.java lists and these, from WrapperSettings.java:
#   berth_run, berth_points     the run directory, and for a sweep the point of each array index
#   berth_change                for a sweep's retries with a change, the folder that has their commands and inputs
#   berth_attempts, berth_logs  the most attempts (1 unless it is resumable), and any prefix for the logs' paths
#   berth_is_packed             set if a packed sweep's worker has claimed the point (see packed/point.sh)
#   berth_most_attempts         the most attempts of such a point, which runs again if its worker is stopped
#   berth_env_program, berth_run_is_not_on_nfs   what such a worker has found out once for all its points
#   berth_signal, berth_ahead   a resumable job's warning signal, and how long before the time limit it is due
#   berth_grace                 how long the command may take to save, once it is warned
#   berth_limit, berth_warn_after, berth_stop_after   the time limit asked for, and when to warn and to stop
# Times are in seconds. Every name starts with berth_, because setting a variable that the user's login
# exports would change it for the command too.
. ./processes.sh # included
. ../rundir/refresh.sh # included
. ./child.sh # included
. ./records.sh # included
. ./timers.sh # included
. ./stopping.sh # included
. ../gpu/sampler.sh # included

berth_umask=$(umask)
umask 077
berth_files=${berth_change:-$berth_run} berth_most_attempts=${berth_most_attempts:-$berth_attempts}
berth_job=$berth_run berth_first=$berth_run berth_inputs=$berth_run berth_script=("$berth_run/command.sh")
export BERTH_JOB_ID=${berth_run##*/} BERTH_ATTEMPT=1
if [[ ${berth_points+set} ]]; then
  berth_point=${berth_points[berth_index]}
  berth_job=$berth_run/points/$berth_point berth_first=$berth_run/points/${berth_point%%.*}
  berth_inputs=$berth_files/points/${berth_point%%.*}
  berth_script=("$berth_files/commands/$((${berth_point%%.*} / 100)).sh" "${berth_point%%.*}")
  BERTH_JOB_ID+=.$berth_point
  [[ -d $berth_job ]] || mkdir -p "$berth_job"
fi
berth_out=$berth_job/stdout berth_err=$berth_job/stderr
[[ -z ${berth_logs-} ]] || berth_out=$berth_logs.$BERTH_JOB_ID.out berth_err=$berth_logs.$BERTH_JOB_ID.err

# The first scheduler job to get here claims the folder. A requeue has the same id and goes on. A duplicate
# from a submit that was sent twice has another id, and exits.
if [[ -z ${berth_is_packed-} ]] && ! ln -sn "$berth_scheduler_id" "$berth_job/claim" 2>/dev/null; then
  berth_owner=$(readlink "$berth_job/claim") || berth_exit_unrecorded
  [[ $berth_owner == "$berth_scheduler_id" ]] || { echo "Berth: job $berth_owner runs $berth_job." && exit 1; }
fi
# NFS may still show the folders as an earlier attempt on this node saw them.
berth_refresh "$berth_job"
berth_refresh "$berth_first/checkpoint"
if [[ -s $berth_job/done ]]; then
  read -r berth_state _ <"$berth_job/done"
  [[ $berth_state == SUCCEEDED ]]
  exit
fi
# Number this attempt after the highest marker. A count would be too low once a scratch purge has taken the oldest.
for berth_file in "$berth_job"/attempt-*; do
  [[ ! $berth_file =~ attempt-([0-9]+)(\.exit)?$ ]] || ((BASH_REMATCH[1] < BERTH_ATTEMPT)) ||
    BERTH_ATTEMPT=$((BASH_REMATCH[1] + 1))
done
[[ -z ${berth_unmet-} ]] || berth_mark cancelled "$berth_unmet" || berth_exit_unrecorded
[[ ! -e $berth_job/cancelled && ! -e $berth_job/result ]] || berth_end_without_running STOPPED cancelled
((BERTH_ATTEMPT <= berth_most_attempts)) || berth_end_without_running STOPPED restarted
berth_flag=$berth_job/.output berth_had_lost=
# An attempt that was killed has no exit marker, so only the flag that it left tells of lost output.
((BERTH_ATTEMPT == 1)) || [[ ! -e $berth_flag ]] || berth_output_is_whole "$berth_flag" || berth_had_lost=yes
berth_create_flag "$berth_flag" || berth_exit_unrecorded
[[ -z $berth_had_lost ]] || berth_flag_as_lost "$berth_flag"
umask "$berth_umask"
: >>"$berth_out" && : >>"$berth_err" || berth_end_without_running FAILED logs
umask 077

berth_cause=none berth_pid='' berth_terminated='' berth_got_term='' berth_warners=()
berth_check_at='' berth_warn_at='' berth_early_stop_at='' berth_stop_at='' berth_kill_at=''
berth_signal_log=$berth_job/.signals-$BERTH_ATTEMPT
export BERTH_REASON_FILE=$berth_job/.reason-$BERTH_ATTEMPT
# Create the signal log now, since the disk may be full by the time of the warning.
((berth_attempts == 1)) || echo >"$berth_signal_log" || berth_exit_unrecorded
berth_count_oom_kills
berth_oom_kills_before=$berth_oom_kills

((berth_attempts == 1)) || trap 'berth_handle berth_on_warning' "$berth_signal"
trap 'berth_handle berth_on_term' TERM
trap 'berth_handle berth_on_alarm' ALRM
berth_retry berth_read_time
berth_measure_logs
berth_mark "attempt-$BERTH_ATTEMPT" "$berth_now $berth_scheduler_id $berth_sizes $HOSTNAME" ||
  berth_exit_unrecorded
# A client takes a packed point for cancelled if it sees no start after writing its marker.
[[ -z ${berth_is_packed-} ]] || ! berth_is_file "$berth_job/cancelled" || berth_end_without_running STOPPED cancelled

# "written" lists folders that the client changed just before the submit, which NFS may not show here yet.
if [[ -e $berth_files/written ]]; then
  while IFS= read -r -d '' berth_file; do berth_refresh "$berth_file"; done <"$berth_files/written"
fi
((BERTH_ATTEMPT > 1)) || [[ -z ${berth_change-} && ! -e $berth_run/retry-of ]] || berth_note_old_goal

berth_become_command() {
  [[ $berth_cause == none ]] || exit 143
  # A warning is lost if it comes before this process has dropped the wrapper's traps, but the log has it by now.
  ((berth_attempts == 1)) || ! berth_was_handled || exit 143
  umask "$berth_umask"
  # A scheduler may start jobs with INT or PIPE ignored, and bash cannot undo that itself.
  # shellcheck disable=SC2016
  if [[ -n ${berth_env_program-} ]]; then
    set -- "$berth_env_program" --default-signal
  elif env --default-signal true 2>/dev/null; then
    set -- "$(type -P env)" --default-signal
  elif type -P perl >/dev/null; then
    export PERL_BADLANG=0
    set -- "$(type -P perl)" -e '$SIG{$_} = "DEFAULT" for qw(HUP INT QUIT PIPE); exec @ARGV'
  fi
  # A purge may take the input just as it is opened. The command's script then fails and says so.
  [[ ! -e $berth_inputs/stdin ]] || exec <"$berth_inputs/stdin" || [[ ! -e $berth_inputs/stdin ]] || exit
  # shellcheck disable=SC1091
  [[ ! -e $berth_inputs/secrets ]] || . "$berth_inputs/secrets"
  exec "$@" "$BASH" "${berth_script[@]}"
}

berth_defer_traps
berth_open_streams "$berth_out" "$berth_err" "$berth_flag"
# After a signal that has come by now, the command does not start at all.
berth_run_deferred_traps
berth_defer_traps
# With job control on, the command gets a process group of its own, so one signal reaches all its processes.
set -m
berth_become_command </dev/null >&6 2>&7 6>&- 7>&- 8>&- &
berth_pid=$!
set +m
exec 6>&- 7>&-
berth_start_timers
berth_run_deferred_traps
berth_flush_logs
berth_start_gpu_sampler

berth_sleep_until_checked
berth_wait_for_command ||
  echo "it ended just as a signal came, so its own exit code is unknown. See its output for whether it finished" >>"$BERTH_REASON_FILE"
berth_terminated_before_exit=$berth_terminated
[[ $berth_cause != none ]] || berth_check_at='' berth_warn_at='' berth_stop_at=''
berth_wait_for_own_term 1
berth_left_open=
berth_await_streams "$berth_flag" || berth_left_open=yes
if [[ $berth_cause == none ]] && declare -F berth_was_preempted >/dev/null &&
  berth_was_preempted "${berth_script[0]}" "$berth_out" "$berth_err"; then
  berth_cause=warned berth_terminated_before_exit=yes
fi
# The command's other processes may still be writing a checkpoint. They get a second, or the grace time
# if the command was warned or stopped, and are then killed.
for ((berth_naps = 0; berth_naps < 5 || berth_naps < berth_grace * 5; berth_naps++)); do
  berth_signal_group 0 || berth_find_alive "${berth_warners[@]}" || break
  [[ $berth_cause != none || $berth_naps -lt 5 ]] || break
  sleep 0.2
done
berth_signal_group KILL
# From here on a signal must neither run a trap that writes a marker, nor kill the commands that write the last one.
trap '' TERM ALRM ${berth_signal:+"$berth_signal"}
for berth_helper in $(jobs -rp); do disown "$berth_helper"; kill -KILL -- "-$berth_helper"; done 2>/dev/null
berth_await_streams "$berth_flag"

# In a cgroup shared with other work, an OOM kill counts only if the command itself died of KILL (137).
berth_count_oom_kills
[[ -z ${berth_is_packed-} ]] || berth_cgroup_is_own=
if [[ $berth_cause == none && $berth_oom_kills != "$berth_oom_kills_before" ]]; then
  [[ -z $berth_cgroup_is_own && $berth_exit != 137 ]] || berth_cause=memory
elif [[ $berth_cause == none && $berth_exit != 0 ]] && declare -F berth_step_ran_out_of_memory >/dev/null; then
  ! berth_step_ran_out_of_memory "$berth_err" || berth_cause=memory
fi
[[ $berth_cause == none || $berth_cause == memory ]] || ! berth_is_file "$berth_job/cancelled" ||
  berth_cause=cancelled

berth_resumable=$((berth_attempts > 1))
[[ $berth_cause != cancelled ]] || berth_resumable=0
case $berth_cause:$berth_exit:$berth_resumable in
  none:0:* | memory:0:*) berth_state=SUCCEEDED ;;
  none:* | memory:*) berth_state=FAILED ;;
  *:0:1) berth_has_finished && berth_state=SUCCEEDED || berth_state=STOPPED ;;
  *) berth_state=STOPPED ;;
esac
berth_read_time
berth_measure_logs
# A success with finishedWhen means that its file exists, so the warning did not cut the work short.
[[ $berth_state != SUCCEEDED || $berth_cause == memory || ! -e $berth_inputs/finished-when ]] || berth_cause=none
berth_ending="$berth_state $berth_now $berth_exit $berth_cause $berth_sizes"
! berth_was_unhandled || berth_ending+=$'\nunhandled'
berth_output_is_whole "$berth_flag" || berth_ending+=$'\nlost'
[[ -z $berth_left_open ]] || berth_ending+=$'\nopen'
[[ $berth_state != FAILED || ! -s $BERTH_REASON_FILE ]] || berth_mark note "$(<"$BERTH_REASON_FILE")" "$BERTH_REASON_FILE"

# Writes "done". A client may delete the folder as soon as it sees that, so nothing is written afterwards.
# A sweep's point keeps its secrets for a retry, unless it succeeded. Argument: the draft file for berth_mark.
berth_finish() {
  if [[ $berth_cause:$berth_exit == none:0 || ! ${berth_points+set} ]]; then
    for berth_file in "$berth_first/secrets" "$berth_run"/changes/*/points/"${berth_first##*/}"/secrets; do
      [[ ! -e $berth_file ]] || rm -f "$berth_file"
    done
  fi
  berth_mark 'done' "$berth_ending" "$1"
}
berth_may_run_again=$berth_resumable
case $berth_cause:${berth_is_cut_short-} in terminated:* | warned:* | limit:yes) berth_may_run_again=1 ;; esac
if [[ $berth_state == STOPPED ]] && ((berth_may_run_again && BERTH_ATTEMPT < berth_most_attempts)); then
  berth_mark "attempt-$BERTH_ATTEMPT.exit" "$berth_ending" "$berth_flag"
  # After TERM the scheduler may still requeue the job by itself, so "done" is not written.
  berth_requeue "$berth_cause" || [[ $berth_cause == terminated ]] || berth_finish ''
else
  berth_finish "$berth_flag"
fi
[[ $berth_state != STOPPED ]] || ((berth_exit != 0)) || berth_exit=143
exit "$berth_exit"
