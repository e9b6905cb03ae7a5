# shellcheck shell=bash disable=SC2034,SC2154
# What this machine has.

# Prints what tells this machine from the others that share its folders, whatever it is called.
# Copies of one Linux image have the same /etc/machine-id, and containers have their host's boot.
machine_id() {
  if [[ -n $proc ]]; then
    [[ -z $boot ]] || echo "$boot $(readlink "$proc/self/ns/pid")"
  else
    PATH=$PATH:/usr/sbin ioreg -rd1 -c IOPlatformExpertDevice | grep -o '"IOPlatformUUID".*' || echo "$boot"
  fi 2>/dev/null
}

count_cpus() {
  # nproc obeys these two, which are meant for other programs.
  (unset OMP_NUM_THREADS OMP_THREAD_LIMIT && nproc) 2>/dev/null || getconf _NPROCESSORS_ONLN
}

# Prints the free and the total memory in KiB. Only Linux tells what is free.
count_memory() {
  local memory amount free=0 total=0
  if [[ -n $proc ]]; then
    berth_read_whole memory <"$proc/meminfo"
    [[ $memory =~ MemAvailable:\ +([0-9]+) ]] && free=${BASH_REMATCH[1]}
    [[ $memory =~ MemTotal:\ +([0-9]+) ]] && total=${BASH_REMATCH[1]}
  else
    amount=$(PATH=$PATH:/usr/sbin sysctl -n hw.memsize 2>/dev/null)
    total=$((${amount:-0} / 1024))
    free=$total
  fi
  echo "$free $total"
}

# Prints "DEVICE MODEL" for each GPU that this session may use, or for each of the profile's "direct.gpus".
list_gpus() {
  local line index name uuid device visible=,${CUDA_VISIBLE_DEVICES-},
  local pattern='^ *(GPU ([0-9]+):|MIG) (.*[^ ]) *\(UUID: (.*)\)'
  if [[ -n $gpu_count ]]; then
    for ((index = 0; index < gpu_count; index++)); do echo "$index any"; done
    return
  fi
  nvidia-smi -L 2>/dev/null | while IFS= read -r line; do
    [[ $line =~ $pattern ]] || continue
    index=${BASH_REMATCH[2]} name=${BASH_REMATCH[3]%% Device *} uuid=${BASH_REMATCH[4]}
    if [[ -z ${CUDA_VISIBLE_DEVICES+set} ]]; then
      [[ -z $index ]] || echo "$index $name"
      continue
    fi
    for device in ${visible//,/ }; do
      if [[ $device == "$index" || ($device == ???-?* && $uuid == "$device"*) ]]; then
        echo "${index:-$uuid} $name"
        break
      fi
    done
  done
}

# Tells whether $1 spells out some neighbouring words of the model $2: "rtx3090" names a
# "GeForce RTX 3090", and "a10" does not name an "A100".
names_model() (
  local wanted=${1//[^A-Za-z0-9]/} joined word
  shopt -s nocasematch
  # shellcheck disable=SC2086
  set -- ${2//[^A-Za-z0-9]/ }
  while (($#)); do
    joined=
    for word; do
      joined=$joined$word
      [[ $joined == "$wanted" ]] && return
    done
    shift
  done
  return 1
)

why_no_gpus() {
  local said
  if ! command -v nvidia-smi >/dev/null; then
    echo "nvidia-smi is not on PATH"
  elif ! said=$(nvidia-smi -L 2>&1) || [[ -z ${CUDA_VISIBLE_DEVICES+set} ]]; then
    echo "nvidia-smi says: ${said:-nothing}"
  else
    echo "CUDA_VISIBLE_DEVICES is \"$CUDA_VISIBLE_DEVICES\""
  fi
}

# Fails if the request can never be met here. Otherwise sets "capacity" and "devices" for it.
check_request() {
  local device name present='' count=0
  [[ -z $node || ${node%%.*} == "${HOSTNAME%%.*}" || $node == localhost || $node == "${state##*/}" ]] ||
    fail "Plain processes run on $HOSTNAME alone, and this asks for $node. Leave out onNode(...)."
  capacity=${cpu_limit:-$(count_cpus)}
  ((cpus <= capacity)) || fail "This asks for $cpus CPUs, and $HOSTNAME has $capacity." \
    "Ask for fewer, or set the profile's \"direct.cpus\"."
  devices=
  ((gpus > 0)) || return 0
  while read -r device name; do
    [[ -n $device ]] || fail "This asks for a GPU, and $HOSTNAME has none ($(why_no_gpus))." \
      "Ask for cpu(n), use a profile for a machine with GPUs, or in a test set the profile's \"direct.gpus\"."
    present="${present:+$present, }$name"
    if [[ -z $model || -n $gpu_count ]] || names_model "$model" "$name"; then
      devices="$devices $device"
      count=$((count + 1))
    fi
  done <<<"$(list_gpus)"
  ((gpus <= count)) || fail "This asks for $gpus ${model:+$model }GPU(s), and $HOSTNAME has $count." \
    "Ask for what it has: $present."
}
