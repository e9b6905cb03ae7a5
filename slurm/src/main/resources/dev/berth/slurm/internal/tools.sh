# shellcheck shell=bash
# Every call to Slurm's tools but the submission.
#   tools.sh CLUSTERS REQUEST [ARGUMENT...]
# CLUSTERS is a comma-separated list, in which "-" is the one that the login chooses. The request
# runs on each. Its output comes in parts, each under a line "@@ PART CLUSTER".

# These variables would silently filter and reformat the output.
unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SINFO_@}" "${!SCANCEL_@}" "${!SCONTROL_@}" "${!SSTAT_@}"
export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0

part() {
  printf '\n@@ %s %s\n' "$1" "$cluster"
}

# squeue fails when the only id it is asked for has been purged, so ask by user.
list_jobs() {
  local jobs
  jobs=$(squeue "${on[@]}" --noheader --all "$@") || return
  part jobs
  printf '%s\n' "$jobs"
  [[ $1 != --me || $jobs != *'|InvalidAccount'* ]] || check_accounts 2>/dev/null || true
}

# Prints what verifies the reason InvalidAccount. The last part comes only if all tools answered.
check_accounts() {
  local config
  config=$(scontrol "${on[@]}" show config) || return
  [[ $config =~ AccountingStorageEnforce\ *=\ *[a-z,]*associations ]] && list_accounts || return
  part charged
  squeue "${on[@]}" --noheader --all --me --states=PENDING --Format='ArrayJobID:|,Account:'
}

list_records() {
  local records line pattern='\|CANCELLED by ([0-9]+)\|' uid seen=' ' failed='' job steps
  records=$(sacct "${on[@]}" --noheader --parsable2 --allocations --duplicates "$@") || return
  part records
  printf '%s\n' "$records"
  part users
  while read -r line; do
    # An array goes by its own id, since those of its tasks may not fit in one argument.
    job=${line%%[_|]*}
    [[ ${line#*|} != FAILED\|* || $line == *\[*\|FAILED* || ,$failed, == *",$job,"* ]] || failed+=${failed:+,}$job
    [[ $line =~ $pattern ]] || continue
    uid=${BASH_REMATCH[1]}
    [[ $seen == *" $uid "* ]] || echo "$uid|$(id -nu "$uid" 2>/dev/null)"
    seen+="$uid "
  done < <(printf '%s\n' "$records")
  [[ -n $failed ]] || return 0
  # A job is FAILED when only one of its steps ran out of memory.
  steps=$(sacct "${on[@]}" --noheader --parsable2 --jobs="$failed" --format=JobID,State) || return
  part steps
  printf '%s\n' "$steps" | grep -F '|OUT_OF_MEMORY' || true
}

list_nodes() {
  part nodes
  sinfo "${on[@]}" --noheader --Node \
    --Format='NodeList:|,Partition:|,StateLong:|,CPUsState:|,Memory:|,AllocMem:|,Gres:|,GresUsed:|,Features:'
}

list_partitions() {
  part partitions
  sinfo "${on[@]}" --noheader --format='%R|%l'
}

list_accounts() {
  part accounts
  sacctmgr --noheader --parsable2 show associations user="$(id -nu)" format=Account,QOS
}

show_config() {
  part config
  scontrol "${on[@]}" show config
}

# Lists the accounts, partitions and nodes, to explain a refusal by sbatch.
list_choices() {
  list_accounts
  list_partitions
  list_nodes
}

explain() {
  list_jobs --me --array "$1" || return
  list_partitions
  part now
  date +%s
}

measure() {
  local id=$1 name=$2 row raw state
  row=$(squeue "${on[@]}" --noheader --array --jobs="$id" --name="$name" \
    --Format='JobID:|,State:|,TimeUsed:' 2>/dev/null)
  part queued
  echo "$row"
  IFS='|' read -r raw state _ <<<"${row##*$'\n'}"
  if [[ $state == RUNNING && -z $cluster ]]; then
    part running
    sstat --noheader --parsable2 --allsteps --jobs="$raw" --format=AveCPU,NTasks,MaxRSS
  fi
  part recorded
  sacct "${on[@]}" --noheader --parsable2 --jobs="$id" --format=JobID,Elapsed,TotalCPU,MaxRSS,JobName
}

cancel() {
  scancel "${on[@]}" "$@"
}

# scancel takes only one name at a time.
cancel_named() {
  local name
  for name; do cancel --user="$(id -nu)" --name="$name" || return; done
}

release() {
  scontrol "${on[@]}" release "$1"
}

diagnose() {
  local tool
  part missing
  for tool in sbatch squeue scancel scontrol sinfo srun; do
    command -v "$tool" >/dev/null || echo "$tool"
  done
  part version
  sinfo --version
  show_config 2>&1 && list_partitions
  list_accounts
}

# A here-string needs a temporary file, and on a full disk no cluster would be asked.
# shellcheck disable=SC2206
wanted=(${1//,/ })
shift
clusters=()
for cluster in "${wanted[@]}"; do
  [[ $cluster != - ]] || cluster=${SBATCH_CLUSTERS:-${SLURM_CLUSTERS:--}}
  # shellcheck disable=SC2206
  clusters+=(${cluster//,/ })
done
unset SLURM_CLUSTERS
asked=' '
for cluster in "${clusters[@]}"; do
  [[ $asked != *" $cluster "* ]] || continue
  asked+="$cluster "
  on=(--clusters="$cluster")
  [[ $cluster != - ]] || cluster='' on=()
  "$@" || exit
done
