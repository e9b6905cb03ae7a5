# shellcheck shell=bash disable=SC2034,SC2154
# What the wrapper asks Slurm about its own job.

# Prints the fields $2 of this job, or fails after $1 seconds.
berth_show_job() (
  unset "${!SQUEUE_@}" SLURM_CLUSTERS
  SLURM_TIME_FORMAT=%s timeout "$1" squeue --noheader --states=all --Format="$2" \
    --jobs="${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_}${SLURM_ARRAY_TASK_ID:-$SLURM_JOB_ID}"
) 2>/dev/null

# Prints the seconds of [D-][H:]M:S, and nothing for a word such as UNLIMITED.
berth_seconds() {
  local pattern='^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$' part
  [[ $1 =~ $pattern ]] || return 0
  part=("${BASH_REMATCH[@]}")
  echo $((((10#0${part[2]} * 24 + 10#0${part[4]}) * 60 + 10#${part[5]}) * 60 + 10#${part[6]}))
}

# A preemption warning waits for this squeue, so its timeout is short.
berth_clock() {
  # shellcheck disable=SC2046
  set -- $(berth_show_job 3 'TimeUsed:20,TimeLimit:20,PreemptTime:20')
  # Bash 5.2 loses a trap whose signal comes between two substitutions of one command.
  berth_used=$(berth_seconds "${1-}")
  berth_granted=$(berth_seconds "${2-}")
  [[ -n $berth_used ]] || return
  if [[ -n $berth_granted && ${3-} == *[!0-9]* ]] &&
    ((berth_lead > 0 && berth_granted - berth_used <= berth_lead + 60)); then
    berth_reminder=yes
  fi
}

# When a grace time begins, Slurm may send TERM to the job's steps and nothing to this script.
# Arguments: the command's script and its logs. A short job or a packed point that shows no sign of a step does not ask.
berth_was_preempted() {
  local berth_sign=yes
  { cat -- "$1" && tail -c 4096 -- "${@:2}"; } 2>/dev/null | grep -qE 'srun|mpirun|\*\*\* STEP' || berth_sign=
  [[ -n $berth_sign ]] || { [[ -z ${BERTH_PACKED-} ]] && ((SECONDS >= 30)); } || return
  # A here-string would fail on a node whose temporary folder is full.
  # shellcheck disable=SC2046
  set -- $(berth_show_job 20 'PreemptTime:20,StartTime:20')
  [[ $# == 2 && $1$2 != *[!0-9]* ]] && (($1 >= $2)) || return
  # Steps are numbered from 0. A command that ran none was not signalled, and has ended by itself.
  [[ $(timeout 10 srun --overlap --nodes=1 --ntasks=1 --gres=none --mem=0 --quiet \
    printenv SLURM_STEP_ID 2>/dev/null </dev/null) != 0 ]]
}

# The cgroup shows no kill on another node, nor with cgroup v1 in another step, but srun prints it.
# Argument: the log of standard error.
berth_step_ran_out_of_memory() {
  tail -c 16384 -- "$1" | grep -qE "Detected [0-9]+ oom.kill event.* in StepId=$SLURM_JOB_ID\."
}

# Prints those of the ids in the arguments that are tasks of this array and have no processes now.
berth_stopped_jobs() (
  unset "${!SQUEUE_@}" SLURM_CLUSTERS
  over='PENDING|COMPLETED|CANCELLED|FAILED|TIMEOUT|NODE_FAIL|PREEMPTED|OUT_OF_MEMORY|BOOT_FAIL|DEADLINE'
  [[ -n ${SLURM_ARRAY_JOB_ID-} ]] || exit
  live=$'\n'$(
    set -o pipefail
    timeout 10 squeue --noheader --array --states=all --format='%i %T' --jobs="$SLURM_ARRAY_JOB_ID" | grep -vE " ($over)$"
  ) || exit
  # An answer that lacks this very job is no answer.
  [[ $live == *$'\n'"${berth_scheduler_id%;*} "* ]] || exit
  for id; do [[ $id != "$SLURM_ARRAY_JOB_ID"_* || $live == *$'\n'"${id%;*} "* ]] || echo "$id"; done
) 2>/dev/null
