# shellcheck shell=bash disable=SC2015,SC2034,SC2154,SC2329,SC2317
# Runs one attempt of a Berth job and records how it went. The job script sets the berth_ variables.
. ./processes.sh # included
. ./timers.sh # included
. ./stopping.sh # included

umask_before=$(umask)
umask 077
job=$berth_run inputs=$berth_run script=("$berth_run/command.sh")
export BERTH_JOB_ID=${berth_run##*/} BERTH_ATTEMPT=1
if [[ ${berth_points+set} ]]; then
  point=${berth_points[berth_index]}
  job=$berth_run/points/$point inputs=$berth_run/points/${point%%.*}
  script=("$berth_run/commands/$((${point%%.*} / 100)).sh" "${point%%.*}")
  BERTH_JOB_ID+=.$point
  [[ -d $job ]] || mkdir -p "$job"
fi
out=$job/stdout err=$job/stderr
[[ -z ${berth_logs-} ]] || out=$berth_logs.$BERTH_JOB_ID.out err=$berth_logs.$BERTH_JOB_ID.err

# A scheduler's signal may reach every process of the job, and so end one of these helpers.
insist() { "$@" || "$@" || "$@"; }
clock() { now=$(date +%s); }
measure() { out_size=$(wc -c <"$out") && err_size=$(wc -c <"$err") && sizes="$((out_size)) $((err_size))"; }
# A marker appears whole, by rename. The line in "events" tells clients to come and read it.
mark() {
  { echo "$2" && { [[ $1 == note ]] || times; }; } >"$job/.$1" && insist mv -f "$job/.$1" "$job/$1"
  echo "$BERTH_JOB_ID $1" >>"${berth_run%/*/*}/events"
}
give_up() {
  insist clock
  mark 'done' "$1 $now - $2"
  exit 1
}
memory_kills() {
  local path
  path=$(sed -n 's/^0:://p; s|^[0-9]*:memory:|/memory|p' /proc/self/cgroup | head -n 1)
  grep -hs '^oom_kill ' "/sys/fs/cgroup$path/memory.events" "/sys/fs/cgroup$path/memory.oom_control"
} 2>/dev/null

# One scheduler job owns the folder: a requeue passes, and a twin from a repeated submit leaves.
if ! ln -sn "$berth_scheduler_id" "$job/claim" && [[ $(readlink "$job/claim") != "$berth_scheduler_id" ]]; then
  echo "Berth: $job is not writable from $HOSTNAME, or another job runs it."
  exit 1
fi 2>/dev/null
if [[ -e $job/done ]]; then
  read -r state _ <"$job/done"
  [[ $state == SUCCEEDED ]]
  exit
fi
while [[ -e $job/attempt-$BERTH_ATTEMPT ]]; do BERTH_ATTEMPT=$((BERTH_ATTEMPT + 1)); done
[[ ! -e $job/cancelled && ! -e $job/result ]] || give_up STOPPED cancelled
((BERTH_ATTEMPT <= berth_attempts)) || give_up STOPPED restarted
umask "$umask_before"
: >>"$out" && : >>"$err" || give_up FAILED logs
umask 077

cause=none pid='' input=/dev/null kills_before=$(memory_kills)
check_at='' warn_at='' early_at='' stop_at='' kill_at='' terminated='' got_term='' warners=()
report=$job/.signals-$BERTH_ATTEMPT
export BERTH_REASON_FILE=$job/.reason-$BERTH_ATTEMPT
[[ ! -e $inputs/stdin ]] || input=$inputs/stdin

((berth_attempts == 1)) || trap on_warning "$berth_signal"
trap on_term TERM
trap on_alarm ALRM
insist clock
insist measure
mark "attempt-$BERTH_ATTEMPT" "$now $berth_scheduler_id $sizes $HOSTNAME"

# The command gets a process group of its own, so that a signal reaches all of it.
set -m
(
  [[ $cause == none ]] || exit 143
  umask "$umask_before"
  # shellcheck disable=SC1091
  [[ ! -e $inputs/secrets ]] || . "$inputs/secrets"
  # A scheduler may start jobs with INT or PIPE ignored, and bash cannot undo that itself.
  ! env --default-signal true 2>/dev/null || exec env --default-signal bash "${script[@]}"
  # shellcheck disable=SC2016
  ! type -P perl >/dev/null || PERL_BADLANG=0 exec perl -e '$SIG{$_} = "DEFAULT" for qw(HUP INT QUIT PIPE); exec @ARGV' bash "${script[@]}"
  exec bash "${script[@]}"
) <"$input" >>"$out" 2>>"$err" &
pid=$!
set +m
start_timers

while kill -0 "$pid"; do wait "$pid"; done 2>/dev/null
# Bash loses the status of a child that ends as a signal comes, and would then wait for the alarms.
if [[ $cause != none && $'\n'$(jobs -rp)$'\n' == *$'\n'"$pid"$'\n'* ]]; then
  code=143
else
  wait "$pid" 2>/dev/null
  code=$?
fi
[[ $cause != none ]] || check_at='' warn_at='' stop_at=''
# A scheduler that stops a job signals all of its processes, and may have reached the command first.
[[ $cause != none ]] || ((code != 137 && code != 143)) || sleep 1
if [[ $cause == none ]] && declare -F berth_was_preempted >/dev/null &&
  berth_was_preempted "${script[0]}" "$out" "$err"; then
  cause=warned terminated=yes
fi
# The rest of the command may still be writing a checkpoint, or the last of its output.
for ((naps = 0; naps < 5 || naps < berth_grace * 5; naps++)); do
  signal 0 || berth_keep_alive "${warners[@]}" || break
  [[ $cause != none || $naps -lt 5 ]] || break
  sleep 0.2
done
signal KILL
# A signal from here on must not overwrite the record, nor end the commands that write it.
trap '' TERM ALRM ${berth_signal:+"$berth_signal"}
for helper in $(jobs -rp); do disown "$helper"; kill -KILL -- "-$helper"; done 2>/dev/null
[[ $cause != none || $(memory_kills) == "$kills_before" ]] || cause=memory
[[ $cause == none || $cause == memory || ! -e $job/cancelled ]] || cause=cancelled

resumable=$((berth_attempts > 1))
[[ $cause != cancelled ]] || resumable=0
case $cause:$code:$resumable in
  none:0:* | memory:0:*) state=SUCCEEDED ;;
  none:* | memory:*) state=FAILED ;;
  *:0:1) has_finished && state=SUCCEEDED || state=STOPPED ;;
  *) state=STOPPED ;;
esac
clock
measure 2>/dev/null || sizes='0 0'
# The file shows that the warning did not disturb the command.
[[ $state != SUCCEEDED || $cause == memory || ! -e $inputs/finished-when ]] || cause=none
ending="$state $now $code $cause $sizes"
! was_unhandled || ending+=$'\nunhandled'
[[ $state != FAILED || ! -s $BERTH_REASON_FILE ]] || mark note "$(<"$BERTH_REASON_FILE")"
# A client may delete the folder as soon as it sees "done", so nothing is written after that.
finish() {
  [[ $cause:$code != none:0 && ${berth_points+set} || ! -e $inputs/secrets ]] || rm -f "$inputs/secrets"
  mark 'done' "$ending"
}
if [[ $state == STOPPED ]] && ((resumable && BERTH_ATTEMPT < berth_attempts)); then
  mark "attempt-$BERTH_ATTEMPT.exit" "$ending"
  # After TERM the scheduler may still requeue the job by itself, so the folder stays open.
  berth_requeue "$cause" || [[ $cause == terminated ]] || finish
else
  finish
fi
[[ $state != STOPPED ]] || ((code != 0)) || code=143
exit "$code"
