# shellcheck shell=bash
# Where there is no accounting, this line tells which attempt Slurm's messages in the log are about.
echo "Berth: start $((${SLURM_RESTART_COUNT:-0} + 1)) on $HOSTNAME"

# Puts this job back in the queue, unless somebody has cancelled it. Fails if it will not run again.
# $1 is limit, warned or terminated.
berth_requeue() {
  # The bare id of an array's last job would stand for the whole array.
  local id=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID} try
  local state reason restarts preempted ended
  id=${id:-$SLURM_JOB_ID}
  # A requeue sends TERM to every process of the job, these commands included.
  trap '' TERM
  unset "${!SQUEUE_@}" "${!SACCT_@}" SLURM_CLUSTERS

  # "incomplete" makes the controller itself skip a job that was cancelled a moment ago.
  for try in 1 2 3; do
    scontrol requeue incomplete "$id" && break
    sleep "$try"
  done
  # If squeue does not answer, assume that the job may still run again.
  berth_look_up "$id" || return 0
  if ((restarts == ${SLURM_RESTART_COUNT:-0})); then
    [[ $state == COMPLETING ]] && berth_ended_by_slurm "$id" && scontrol requeue "$id" || return 1
  fi

  # Slurm holds a requeued job back for two minutes, unless it has a start time already.
  scontrol update JobId="$id" StartTime=now+8 || true
}

berth_look_up() {
  IFS='|' read -r state restarts preempted ended reason < <(
    squeue --noheader --array --states=all --jobs="$1" \
      --Format='State:|,RestartCnt:|,PreemptTime:|,EndTime:|,Reason:'
  )
}

# Tells the time limit and PreemptMode=CANCEL from scancel. All three show as COMPLETING.
berth_ended_by_slurm() {
  [[ $reason != TimeLimit* ]] || return 0
  [[ $preempted != N/A && $preempted != None ]] || return 1
  case $(sacct --noheader --parsable2 --allocations --jobs="$1" --format=State 2>/dev/null) in
    PREEMPTED) true ;;
    CANCELLED*) false ;;
    *) [[ $preempted == "$ended" ]] ;;
  esac
}
