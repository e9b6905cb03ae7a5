# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# What a worker finds out and opens before its first point. worker.sh includes it.

# Finds out what the scheduler has granted, which may differ from what was asked for.
berth_read_grant() {
  local index limit=$berth_asked_seconds used=0
  if declare -F berth_clock >/dev/null && berth_clock; then
    used=$berth_used limit=${berth_granted:-$limit}
    ((limit < berth_asked_seconds || berth_asked_seconds == 0 || limit >= berth_asked_seconds + 60)) ||
      limit=$berth_asked_seconds
  fi
  SECONDS=$used berth_end=
  ((limit == 0)) || berth_end=$((limit - (berth_margin * 4 < limit ? berth_margin : limit / 4)))
  ((BERTH_CPUS >= berth_asked_cpus)) || BERTH_CPUS=$berth_asked_cpus
  ((${berth_memory:-0} >= berth_asked_memory)) && berth_memory=$((berth_memory)) || berth_memory=$berth_asked_memory
  berth_parallel=$((berth_parallel / berth_workers + (berth_index < berth_parallel % berth_workers)))
  berth_devices=${CUDA_VISIBLE_DEVICES-}
  berth_devices=${berth_devices//,/ }
  # A scheduler that names no devices has hidden the others.
  [[ -n $berth_devices ]] || for ((index = 0; index < berth_asked_gpus; index++)); do berth_devices+=" $index"; done
}

# Sets berth_inherited to what each wrapper is told besides its group's settings.
berth_prepare_wrappers() {
  local name
  ! env --default-signal true 2>/dev/null || berth_env_program=$(type -P env)
  [[ $(stat -f -c %T "$berth_run" 2>/dev/null) == nfs* ]] || berth_run_is_not_on_nfs=yes
  berth_inherited=$berth_scheduler_functions$'\n'
  for name in berth_{scheduler_id,unmet,term_reaches_all,no_devices,env_program,run_is_not_on_nfs}; do
    berth_inherited+=$(printf '%s=%q' "$name" "${!name-}")$'\n'
  done
}

# Opens descriptor 8, on which each point's wrapper says that it has ended. Bash before 4.3 has no "wait -n".
berth_open_messages() {
  local fifo=${TMPDIR:-/tmp}/berth-$berth_self
  mkfifo -m 600 "$fifo" 2>/dev/null || { fifo=$berth_batch/.$berth_self && mkfifo -m 600 "$fifo"; } || return
  exec 8<>"$fifo"
  rm -f "$fifo"
}
