#!/usr/bin/env bash
# A small batch system that runs jobs as processes on this machine and knows nothing of Berth.
#   qsub --version
#   qsub SPOOL submit NAME CPUS SCRIPT [ID...]   prints the id; the job waits for the IDs to succeed
#   qsub SPOOL list                              prints "ID NAME STATE EXIT-CODE REASON" for each job
#   qsub SPOOL cancel ID-OR-NAME...
# Each job has a folder in the spool, with its name and the log of its states.
[[ $1 != --version ]] || exec echo 'toy 1.0'
shopt -s nullglob
spool=$1 action=$2
shift 2

record() { echo "$*" >>"$job/states"; }

# Sets "state" to the latest line of the job in folder $1.
read_state() {
  local line
  state=
  while read -r line; do state=$line; done <"$1/states"
}

await_dependencies() {
  local id
  for id; do
    until read_state "$spool/$id" && [[ $state == SUCCEEDED* ]]; do
      if [[ -e $job/cancel ]]; then
        record CANCELLED - "by ${USER:-its owner}" && return 1
      elif [[ $state != PENDING* && $state != RUNNING* ]]; then
        record CANCELLED - "a job that it depends on did not succeed" && return 1
      fi
      sleep 0.2
    done
  done
}

run() {
  local pid code signalled=
  await_dependencies "${@:2}" || return
  record RUNNING -
  TOY_JOB_ID=${job##*/} bash "$1" &
  pid=$!
  while kill -0 "$pid" 2>/dev/null; do
    if [[ -z $signalled && (-e $job/cancel || ! -d $job) ]]; then
      signalled=yes
      kill "$pid"
    fi
    sleep 0.2
  done
  wait "$pid"
  code=$?
  if [[ -n $signalled ]]; then
    record CANCELLED "$code" "by ${USER:-its owner}"
  elif ((code == 0)); then
    record SUCCEEDED 0
  else
    record FAILED "$code"
  fi
}

case $action in
  submit)
    (($2 <= 64)) || { echo "qsub: no node has $2 CPUs" >&2 && exit 1; }
    mkdir -p "$spool" && job=$(mktemp -d "$spool/XXXXXXXX") || exit 1
    record PENDING - "${4:+it depends on other jobs}"
    echo "$1" >"$job/name"
    # In a process group of its own, the job outlives the login that submitted it.
    set -m
    run "${@:3}" </dev/null >scheduler.log 2>&1 &
    echo "${job##*/}"
    ;;
  list)
    for file in "$spool"/*/name; do
      job=${file%/name}
      if read -r name <"$file" && read_state "$job"; then echo "${job##*/} $name $state"; fi
    done
    ;;
  cancel)
    for file in "$spool"/*/name; do
      job=${file%/name}
      read -r name <"$file" || continue
      if [[ " $* " == *" ${job##*/} "* || " $* " == *" $name "* ]]; then : >"$job/cancel"; fi
    done
    ;;
esac
