#!/bin/bash
# Lets a submission run once the jobs it depends on have ended, and removes it if one that had to succeed has not.
# Like DAGMan it runs under the schedd, so it needs no client and holds no slot.

# gate.env sets these. The arrays have an item for each dependency.
own_name='' file_grace=0 constraint='' names=() must_succeed=() indexes=() submissions=() folders=() logs=()
# shellcheck source=/dev/null
. ./login.env && . ./gate.env || exit

readonly SOONEST_QUERY=10 LATEST_QUERY=60 LONGEST_SUBMIT=3600
declare -A queued first_unmade own_clusters
gone_since=()
failure=''

# Notes that dependency $1 has ended without success, as $2 says.
failed() {
  if "${must_succeed[$1]}"; then failure="dependency ${names[$1]} $2"; else unset 'names[$1]'; fi
}

read_done_files() {
  local i ending
  for i in "${!names[@]}"; do
    ending=''
    [ ! -s "${folders[i]}/done" ] || read -r ending _ <"${folders[i]}/done"
    case $ending in
      '') ;;
      SUCCEEDED) unset 'names[i]' ;;
      *) failed "$i" "ended as $ending" ;;
    esac
  done
}

read_queue() {
  local factories jobs name cluster number
  # A job moves from its factory to the queue, so in this order it cannot slip between the two.
  factories=$(condor_q -factory -constraint "$constraint" -af BerthName ClusterId \
    'JobMaterializeNextProcId ?: 0') || return
  jobs=$(condor_q -constraint "($constraint) && JobStatus != 3 && JobStatus != 4" \
    -af BerthName ClusterId ProcId) || return
  queued=() first_unmade=() own_clusters=()
  while read -r name cluster number; do
    [ -z "$name" ] || first_unmade[$name]=$number
    [ "$name" != "$own_name" ] || own_clusters[$cluster]=1
  done <<<"$factories" || return
  while read -r name cluster number; do
    queued[$name/$number]=1
    [ "$name" != "$own_name" ] || own_clusters[$cluster]=1
  done <<<"$jobs"
}

# Prints the JobStatus and ExitCode with which a dependency left the queue, if they are on record.
recorded_ending() {
  local log=${submissions[$1]}/events.log job="ProcId == ${indexes[$1]}"
  if [ -s "$log" ]; then
    condor_history -userlog "$log" -constraint "$job" -af JobStatus ExitCode
  else
    condor_history -limit 1 -scanlimit 10000 \
      -constraint "BerthName == \"${names[$1]}\" && $job" -af JobStatus ExitCode
  fi | tail -n 1
}

# A job in another host's queue is never listed here, so only its log can say that it has left.
lives_elsewhere() {
  local folder=${submissions[$1]}
  [ -s "$folder/submit-host" ] && [ "$(<"$folder/submit-host")" != "$(<submit-host)" ] &&
    ! grep -qsE '^036 |ClusterRemoveEvent' "$folder/events.log"
}

judge_departed() {
  local i name
  for i in "${!names[@]}"; do
    name=${names[i]}
    [ -z "${queued[$name/${indexes[i]}]:-}" ] || continue
    [ "${indexes[i]}" -lt "${first_unmade[$name]:-2147483647}" ] || continue
    case $(recorded_ending "$i") in
      '4 0')
        # A user's own submit file has no wrapper, and so writes no done file.
        [ -e "${submissions[i]}/job.sub" ] || { unset 'names[i]' && continue; } ;;
      3\ * | 4\ *) failed "$i" "did not succeed" && continue ;;
      *) ! lives_elsewhere "$i" || continue ;;
    esac
    [ $((SECONDS - ${gone_since[i]:=$SECONDS})) -le "$file_grace" ] ||
      failed "$i" "left the queue with no result"
  done
}

# Fails if HTCondor could not be told.
settle() {
  local cluster
  for cluster in "${!own_clusters[@]}"; do
    if [ -n "$failure" ]; then
      condor_rm -reason "$failure" "$cluster" || return
    else
      condor_qedit "$cluster" BerthWaiting false || return
    fi
  done
  [ -n "$failure" ] || condor_reschedule || true
}

consult_queue() {
  local submit_is_over=false
  if [ -e enqueued ] || [ ! -e gate.env ] || [ "$SECONDS" -ge "$LONGEST_SUBMIT" ]; then
    submit_is_over=true
  fi
  read_queue || return
  if [ ${#own_clusters[@]} = 0 ]; then
    ! $submit_is_over || exit 0
    return
  fi
  read_done_files
  [ -n "$failure" ] || judge_departed
  if [ -n "$failure" ] || [ ${#names[@]} = 0 ]; then
    settle && exit 0
  fi
}

# Files are watched, and the queue is asked when they hint at a change. It is asked twice then,
# because a job's last event is written a moment before the job leaves the queue.
seen='' queries_owed=0 last_query=-$SOONEST_QUERY decided=false
while :; do
  read_done_files
  if ! $decided && { [ -n "$failure" ] || [ ${#names[@]} = 0 ]; }; then
    decided=true last_query=-$LATEST_QUERY
  fi
  signs=$(grep -c '^00[59] ' enqueued events.log "${logs[@]}" 2>&1)
  [ "$signs" = "$seen" ] || seen=$signs queries_owed=2
  if ((SECONDS - last_query >= (queries_owed > 0 ? SOONEST_QUERY : LATEST_QUERY))); then
    consult_queue
    last_query=$SECONDS queries_owed=$((queries_owed - 1))
  fi
  sleep 2
done
