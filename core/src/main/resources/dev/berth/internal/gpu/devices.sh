# shellcheck shell=bash disable=SC2034,SC2154
# Finds out which of the node's GPUs are the job's, and whether it has them to itself. sampler.sh includes it.
# "Whose GPUs" in docs/gpu-use.md has the rules.
. ../wrapper/proc.sh # included

# Reads "nvidia-smi -L" into the arrays listed_*, with an entry for each GPU and each MIG slice. A GPU's place is its
# number, and a slice's is its GPU's number and its own. "whole" gets the GPUs' entries, by their numbers.
berth_list_gpus() {
  local line number='' model=''
  local gpu='^GPU ([0-9]{1,3}): (.+) \(UUID: (GPU-[^)]+)\)'
  local slice='^ +MIG +([^ ]+) +Device +([0-9]+): \(UUID: (MIG-[^)]+)\)'
  berth_ask_smi -L || return
  for line in "${lines[@]}"; do
    if [[ $line =~ $gpu ]]; then
      [[ -z $model || $model == "${BASH_REMATCH[2]}" || ${CUDA_DEVICE_ORDER-} == PCI_BUS_ID ]] ||
        doubt='the node has several models, which CUDA may number otherwise than nvidia-smi'
      number=${BASH_REMATCH[1]} model=${BASH_REMATCH[2]}
      whole[10#$number]=${#listed_ids[@]}
      listed_names+=("$model") listed_places+=("$number")
    elif [[ -n $number && $line =~ $slice ]]; then
      doubt='the node has MIG slices, which change how CUDA numbers its GPUs'
      listed_names+=("$model MIG ${BASH_REMATCH[1]}") listed_places+=("$number ${BASH_REMATCH[2]}")
    else
      [[ $line != *'Unable to'* ]] || is_incomplete=yes doubt='nvidia-smi cannot reach every GPU of the node'
      continue
    fi
    listed_ids+=("${BASH_REMATCH[3]}")
  done
  ((${#whole[@]})) || berth_note_smi_error
}

# Adds to "chosen" the entry that $1 names: a number, or the start of a UUID, as HTCondor shortens it.
berth_choose_gpu() {
  local entry matches=() number=${1#CUDA}
  if [[ $1 == ???-?* ]]; then
    for entry in "${!listed_ids[@]}"; do [[ ${listed_ids[entry]} != "$1"* ]] || matches+=("$entry"); done
  elif [[ -n $doubt ]]; then
    berth_note_gpus "Berth cannot tell which GPUs are the job's: $doubt."
    return
  elif [[ $number =~ ^[0-9]{1,3}$ && -n ${whole[10#$number]-} ]]; then
    matches=("${whole[10#$number]}")
  fi
  if ((${#matches[@]} != 1)) || [[ " ${chosen[*]} " == *" ${matches[0]} "* ]]; then
    berth_note_gpus "The job was given \"$1\", which is not a GPU of its own among those that nvidia-smi lists."
    return
  fi
  chosen+=("${matches[0]}")
}

# Sets "ids", "names" and "places" for the job's GPUs, or fails with a note.
berth_find_gpus() {
  local listed_ids=() listed_names=() listed_places=() whole=() chosen=() doubt='' is_incomplete=''
  local given=${CUDA_VISIBLE_DEVICES-${SLURM_JOB_GPUS-}} devices device entry
  berth_list_gpus || return
  # shellcheck disable=SC2206
  devices=(${given//,/ })
  if [[ $given != *GPU-* && $given != *MIG-* && -z $is_incomplete ]] && ((${#whole[@]} == BERTH_GPUS)); then
    # The job has all that it can see, as under Slurm's ConstrainDevices, so the numbering does not matter.
    chosen=("${whole[@]}")
  elif ((${#devices[@]} == BERTH_GPUS)); then
    for device in "${devices[@]}"; do berth_choose_gpu "$device" || return; done
  else
    berth_note_gpus "Berth cannot tell which GPUs are the job's: it has $BERTH_GPUS, and was given \"$given\"."
    return
  fi
  # A GPU in MIG mode reports the memory of all its slices. A driver that knows no MIG refuses this query.
  berth_ask_smi --query-gpu=uuid,mig.mode.current --format=csv,noheader || return
  for entry in "${chosen[@]}"; do
    device=${listed_places[entry]}
    if [[ ${listed_places[entry + 1]-} == "$device "* && ${listed_places[entry + 2]-} != "$device "* ]]; then
      entry=$((entry + 1))
    elif [[ ${listed_places[entry + 1]-} == "$device "* || ${lines[*]} == *"${listed_ids[entry]}, Enabled"* ]]; then
      berth_note_gpus "A GPU is in MIG mode, and nothing says which slice is the job's."
      listed_ids[entry]=
    fi
    if [[ ${listed_names[entry]} == *' MIG '[0-9]c.* ]]; then
      berth_note_gpus 'A MIG compute instance shares its memory with others.'
      listed_ids[entry]=
    fi
    ids+=("${listed_ids[entry]}") names+=("${listed_names[entry]}") places+=("${listed_places[entry]}")
  done
}

# Sets "started" to when process $1 began, in clock ticks.
berth_read_start() {
  local line
  berth_read_whole line <"/proc/$1/stat" || return
  # shellcheck disable=SC2086
  set -- ${line##*) }
  started=${20}
}

# Tells whether process $1 is known not to be the job's: it is another user's, older than the job, or another job's.
berth_is_stranger() {
  local started own variable
  kill -0 "$1" || { [[ $(kill -0 "$1" 2>&1) == *permitted* ]]; return; }
  berth_read_start $$ && own=$started && berth_read_start "$1" || return
  ((started >= own)) || return 0
  while IFS= read -r -d '' variable; do
    [[ $variable != BERTH_JOB_ID=* ]] || { [[ ${variable#*=} != "$BERTH_JOB_ID" ]]; return; }
  done <"/proc/$1/environ"
  return 1
}

# Sets "shared" to the UUIDs of the job's GPUs on which a stranger computes.
berth_find_shared_gpus() {
  local line pattern='^(GPU-[^,]+), ([1-9][0-9]*)$' id
  shared=' '
  berth_ask_smi --query-compute-apps=gpu_uuid,pid --format=csv,noheader || return
  for line in "${lines[@]}"; do
    [[ $line =~ $pattern ]] || continue
    id=${BASH_REMATCH[1]}
    [[ " ${ids[*]} " != *" $id "* ]] || ! berth_is_stranger "${BASH_REMATCH[2]}" || shared+="$id "
  done
}
