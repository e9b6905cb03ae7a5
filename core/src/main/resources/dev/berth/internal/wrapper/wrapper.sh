# shellcheck shell=bash disable=SC2015,SC2034,SC2154,SC2329,SC2317
# Runs one attempt of a Berth job and records how it went. The job script sets its first variables.
# Every name starts with berth_, since the command inherits any that the login exports.
. ./processes.sh # included
. ../rundir/refresh.sh # included
. ./child.sh # included
. ./records.sh # included
. ./timers.sh # included
. ./stopping.sh # included

berth_umask=$(umask)
umask 077
berth_job=$berth_run berth_inputs=$berth_run berth_script=("$berth_run/command.sh")
export BERTH_JOB_ID=${berth_run##*/} BERTH_ATTEMPT=1
if [[ ${berth_points+set} ]]; then
  berth_point=${berth_points[berth_index]}
  berth_job=$berth_run/points/$berth_point berth_inputs=$berth_run/points/${berth_point%%.*}
  berth_script=("$berth_run/commands/$((${berth_point%%.*} / 100)).sh" "${berth_point%%.*}")
  BERTH_JOB_ID+=.$berth_point
  [[ -d $berth_job ]] || mkdir -p "$berth_job"
fi
berth_out=$berth_job/stdout berth_err=$berth_job/stderr
[[ -z ${berth_logs-} ]] || berth_out=$berth_logs.$BERTH_JOB_ID.out berth_err=$berth_logs.$BERTH_JOB_ID.err

# One scheduler job owns the folder: a requeue passes, and a twin from a repeated submit leaves.
if ! ln -sn "$berth_scheduler_id" "$berth_job/claim" 2>/dev/null; then
  berth_owner=$(readlink "$berth_job/claim") || berth_exit_unrecorded
  [[ $berth_owner == "$berth_scheduler_id" ]] || { echo "Berth: job $berth_owner runs $berth_job." && exit 1; }
fi
# An earlier attempt on this node may have missed what a client or another node has written since.
berth_refresh "$berth_job"
berth_refresh "$berth_inputs/checkpoint"
if [[ -s $berth_job/done ]]; then
  read -r berth_state _ <"$berth_job/done"
  [[ $berth_state == SUCCEEDED ]]
  exit
fi
# The newest marker counts, since a purge takes the oldest first.
for berth_file in "$berth_job"/attempt-*; do
  [[ ! $berth_file =~ attempt-([0-9]+)(\.exit)?$ ]] || ((BASH_REMATCH[1] < BERTH_ATTEMPT)) ||
    BERTH_ATTEMPT=$((BASH_REMATCH[1] + 1))
done
[[ ! -e $berth_job/cancelled && ! -e $berth_job/result ]] || berth_end_without_running STOPPED cancelled
((BERTH_ATTEMPT <= berth_attempts)) || berth_end_without_running STOPPED restarted
berth_flag=$berth_job/.output
berth_create_flag "$berth_flag" || berth_exit_unrecorded
umask "$berth_umask"
: >>"$berth_out" && : >>"$berth_err" || berth_end_without_running FAILED logs
umask 077

berth_cause=none berth_pid='' berth_input=/dev/null berth_terminated='' berth_got_term='' berth_warners=()
berth_check_at='' berth_warn_at='' berth_early_stop_at='' berth_stop_at='' berth_kill_at=''
berth_signal_log=$berth_job/.signals-$BERTH_ATTEMPT
export BERTH_REASON_FILE=$berth_job/.reason-$BERTH_ATTEMPT
# The report gets its space while there is some.
((berth_attempts == 1)) || echo >"$berth_signal_log" || berth_exit_unrecorded
[[ ! -e $berth_inputs/stdin ]] || berth_input=$berth_inputs/stdin
berth_count_oom_kills
berth_oom_kills_before=$berth_oom_kills

((berth_attempts == 1)) || trap berth_on_warning "$berth_signal"
trap berth_on_term TERM
trap berth_on_alarm ALRM
berth_retry berth_read_time
berth_measure_logs
berth_mark "attempt-$BERTH_ATTEMPT" "$berth_now $berth_scheduler_id $berth_sizes $HOSTNAME" ||
  berth_exit_unrecorded

# The client names the folders in which it wrote just before it submitted.
if [[ -e $berth_run/written ]]; then
  while IFS= read -r -d '' berth_file; do berth_refresh "$berth_file"; done <"$berth_run/written"
fi

berth_become_command() {
  [[ $berth_cause == none ]] || exit 143
  umask "$berth_umask"
  # A scheduler may start jobs with INT or PIPE ignored, and bash cannot undo that itself.
  # shellcheck disable=SC2016
  if env --default-signal true 2>/dev/null; then
    set -- "$(type -P env)" --default-signal
  elif type -P perl >/dev/null; then
    export PERL_BADLANG=0
    set -- "$(type -P perl)" -e '$SIG{$_} = "DEFAULT" for qw(HUP INT QUIT PIPE); exec @ARGV'
  fi
  # shellcheck disable=SC1091
  [[ ! -e $berth_inputs/secrets ]] || . "$berth_inputs/secrets"
  exec "$@" "$BASH" "${berth_script[@]}"
}

berth_open_streams "$berth_out" "$berth_err" "$berth_flag"
# The command gets a process group of its own, so that a signal reaches all of it.
set -m
berth_become_command <"$berth_input" >&6 2>&7 6>&- 7>&- &
berth_pid=$!
set +m
exec 6>&- 7>&-
berth_start_timers
berth_flush_logs

berth_wait_for_command
berth_terminated_before_exit=$berth_terminated
[[ $berth_cause != none ]] || berth_check_at='' berth_warn_at='' berth_stop_at=''
berth_wait_for_own_term 1
berth_left_open=
berth_await_streams "$berth_flag" || berth_left_open=yes
if [[ $berth_cause == none ]] && declare -F berth_was_preempted >/dev/null &&
  berth_was_preempted "${berth_script[0]}" "$berth_out" "$berth_err"; then
  berth_cause=warned berth_terminated_before_exit=yes
fi
# The rest of the command may still be writing a checkpoint.
for ((berth_naps = 0; berth_naps < 5 || berth_naps < berth_grace * 5; berth_naps++)); do
  berth_signal_group 0 || berth_find_alive "${berth_warners[@]}" || break
  [[ $berth_cause != none || $berth_naps -lt 5 ]] || break
  sleep 0.2
done
berth_signal_group KILL
# A signal from here on must not overwrite the record, nor end the commands that write it.
trap '' TERM ALRM ${berth_signal:+"$berth_signal"}
for berth_helper in $(jobs -rp); do disown "$berth_helper"; kill -KILL -- "-$berth_helper"; done 2>/dev/null
berth_await_streams "$berth_flag"

# Where the cgroup is shared, the process that was killed may be somebody else's.
berth_count_oom_kills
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
# The file shows that the warning did not disturb the command.
[[ $berth_state != SUCCEEDED || $berth_cause == memory || ! -e $berth_inputs/finished-when ]] || berth_cause=none
berth_ending="$berth_state $berth_now $berth_exit $berth_cause $berth_sizes"
! berth_was_unhandled || berth_ending+=$'\nunhandled'
berth_output_is_whole "$berth_flag" || berth_ending+=$'\nlost'
[[ -z $berth_left_open ]] || berth_ending+=$'\nopen'
[[ $berth_state != FAILED || ! -s $BERTH_REASON_FILE ]] || berth_mark note "$(<"$BERTH_REASON_FILE")"

# A client may delete the folder as soon as it sees "done", so nothing is written after that.
# Argument: the file to write it over.
berth_finish() {
  [[ $berth_cause:$berth_exit != none:0 && ${berth_points+set} || ! -e $berth_inputs/secrets ]] ||
    rm -f "$berth_inputs/secrets"
  berth_mark 'done' "$berth_ending" "$1"
}
if [[ $berth_state == STOPPED ]] && ((berth_resumable && BERTH_ATTEMPT < berth_attempts)); then
  berth_mark "attempt-$BERTH_ATTEMPT.exit" "$berth_ending" "$berth_flag"
  # After TERM the scheduler may still requeue the job by itself, so the folder stays open.
  berth_requeue "$berth_cause" || [[ $berth_cause == terminated ]] || berth_finish ''
else
  berth_finish "$berth_flag"
fi
[[ $berth_state != STOPPED ]] || ((berth_exit != 0)) || berth_exit=143
exit "$berth_exit"
