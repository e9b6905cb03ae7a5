# shellcheck shell=bash disable=SC2034,SC2154
# Samples the job's GPUs while its command runs, and keeps the totals in the file "gpus" (see docs/gpu-use.md).
# wrapper.sh includes it. The sampler is the wrapper's child and not the command's, so no warning is aimed at it and
# an allocation does not take it for use. The wrapper kills its process group before the last marker.
. ./nvidia-smi.sh # included
. ./devices.sh # included

berth_start_gpu_sampler() {
  ((${BERTH_GPUS:-0} > 0)) || return 0
  set -m
  berth_sample_gpus </dev/null >/dev/null 2>&1 &
  set +m
}

# Keeps a sentence on why a figure is missing, and fails. A few are enough, and keep the file small.
berth_note_gpus() {
  local note="note ${1:0:200}"
  note=${note//[^[:print:]]/ }
  [[ ${notes[*]} == *"$note"* ]] || ((${#notes[@]} == 4)) || notes+=("$note")
  return 1
}

# Adds a reading of GPU number $1: percent busy, MiB used and MiB in all. Any may be a word such as [N/A].
berth_add_reading() {
  local number='^(0|[1-9][0-9]{0,8})$' cell=$(($1 * columns + rounds / width))
  if [[ $2 =~ $number ]] && (($2 <= 100)); then
    ((counts[$1] += 1, sums[$1] += $2, cell_counts[cell] += 1, cell_sums[cell] += $2))
    (($2 > 0)) || idle[$1]=$((idle_before[$1] + 1))
  elif [[ -n $2 ]]; then
    berth_note_gpus "nvidia-smi gave $2 for the utilization."
  fi
  if [[ $3 =~ $number ]]; then
    ((memory_counts[$1] += 1, peaks[$1] = $3 > peaks[$1] ? $3 : peaks[$1]))
    [[ ! $4 =~ $number ]] || capacities[$1]=$4
  else
    berth_note_gpus "nvidia-smi gave $3 for the memory."
  fi
}

berth_read_whole_gpus() {
  local gpu line shared
  berth_find_shared_gpus &&
    berth_ask_smi --query-gpu=uuid,utilization.gpu,memory.used,memory.total --format=csv,noheader,nounits || return
  for gpu in "${!ids[@]}"; do
    [[ ${ids[gpu]} == GPU-* ]] || continue
    if [[ $shared == *" ${ids[gpu]} "* ]]; then
      berth_note_gpus "Samples are left out in which a process from outside the job was on the same GPU."
      continue
    fi
    for line in "${lines[@]}"; do
      [[ $line =~ ^"${ids[gpu]}",\ ([^,]+),\ ([^,]+),\ ([^,]+)$ ]] || continue
      berth_add_reading "$gpu" "${BASH_REMATCH[@]:1}"
      continue 2
    done
    berth_note_smi_error
  done
}

# --query-gpu knows no slices. The plain report has a row "| GPU GI CI SLICE | 13MiB / 4864MiB |" for each.
berth_read_mig_slices() {
  local gpu line row='^\| +([0-9]+) +[0-9]+ +[0-9]+ +([0-9]+) +\| +([0-9]+)MiB +/ +([0-9]+)MiB +\|'
  berth_note_gpus 'nvidia-smi does not measure the utilization of a MIG slice.'
  berth_ask_smi || return
  for gpu in "${!ids[@]}"; do
    [[ ${ids[gpu]} == MIG-* ]] || continue
    for line in "${lines[@]}"; do
      [[ $line =~ $row && "${BASH_REMATCH[1]} ${BASH_REMATCH[2]}" == "${places[gpu]}" ]] || continue
      berth_add_reading "$gpu" '' "${BASH_REMATCH[@]:3}"
      continue 2
    done
    berth_note_gpus 'nvidia-smi did not show the memory of a MIG slice.'
  done
}

# Merges the history's columns in pairs, so that it covers any time with the same number.
berth_halve_history() {
  local cell from old_sums=() old_counts=()
  for cell in "${!cell_counts[@]}"; do old_sums[cell]=${cell_sums[cell]} old_counts[cell]=${cell_counts[cell]}; done
  cell_sums=() cell_counts=() width=$((width * 2))
  for from in "${!old_counts[@]}"; do
    cell=$((from - from % columns + from % columns / 2))
    ((cell_sums[cell] += old_sums[from], cell_counts[cell] += old_counts[from]))
  done
}

berth_take_gpu_sample() {
  local gpu idle_before=()
  # A sample that is missed ends a stretch of idleness, since the GPU may have been busy.
  for gpu in "${!idle[@]}"; do idle_before[gpu]=${idle[gpu]}; done
  idle=()
  ((rounds < columns * width)) || berth_halve_history
  ((${#ids[@]})) || berth_find_gpus
  [[ " ${ids[*]}" != *' GPU-'* ]] || berth_read_whole_gpus
  [[ ${ids[*]} != *MIG-* ]] || berth_read_mig_slices
  rounds=$((rounds + 1))
}

# Replaces the file by a rename. If the disk is full the old one stays, and the next one has all samples again.
berth_save_gpu_samples() {
  local text="$BERTH_ATTEMPT $BERTH_GPUS ${BERTH_NODES:-1} $interval $rounds $SECONDS"
  local gpu cell full history line stored
  for gpu in "${!ids[@]}"; do
    history=
    for ((cell = gpu * columns; (cell - gpu * columns) * width < rounds; cell++)); do
      # Sevenths, rounded up, so that 0 means idle throughout.
      full=$((cell_counts[cell] * 100))
      if ((full)); then history+=$(((cell_sums[cell] * 7 + full - 1) / full)); else history+=-; fi
    done
    text+=$'\n'"gpu $((counts[gpu])) $((sums[gpu])) $((idle[gpu]))"
    text+=" $((memory_counts[gpu])) $((peaks[gpu])) $((capacities[gpu])) ${history:--} ${names[gpu]:0:80}"
  done
  for line in "${notes[@]}" end; do text+=$'\n'$line; done
  # Once the wrapper has gone, the folder may be deleted or be another attempt's.
  kill -0 $$ || exit
  echo "$text" >"$berth_job/.gpus" || return
  # NFS reports a failed write only on close, so read the draft back.
  IFS= read -r -d '' stored <"$berth_job/.gpus"
  [[ $stored == "$text"$'\n' ]] && mv -f "$berth_job/.gpus" "$berth_job/gpus"
}

berth_sample_gpus() {
  local interval=30000 columns=32 width=1 rounds=0 pause smi_pid='' lines=() notes=() ids=() names=() places=()
  local counts=() sums=() idle=() memory_counts=() peaks=() capacities=() cell_counts=() cell_sums=()
  export LC_ALL=C
  set +m
  # A scheduler may send a user's signal to every process of the job.
  trap '' HUP INT USR1 USR2
  SECONDS=0
  [[ ! ${BERTH_GPU_SAMPLE_MS-} =~ ^[1-9][0-9]{0,6}$ ]] || interval=$BERTH_GPU_SAMPLE_MS
  if [[ -n ${berth_no_devices-} ]]; then
    berth_note_gpus "$berth_no_devices"
  elif [[ ${SLURM_SHARDS_ON_NODE-} == [1-9]* || -n ${CUDA_MPS_ACTIVE_THREAD_PERCENTAGE-} ]]; then
    berth_note_gpus 'The job has a share of a GPU (shards or MPS), and nvidia-smi measures only the whole.'
  elif ! type -P nvidia-smi; then
    berth_note_gpus "nvidia-smi is not on the job's PATH on $HOSTNAME."
  else
    berth_find_gpus
    berth_save_gpu_samples
    # The first sample comes sooner, for short jobs, but not at once, when no program has reached its GPU.
    pause=$((interval / 6))
    while :; do
      sleep "$((pause / 1000)).$((pause % 1000 / 100))$((pause % 100 / 10))"
      pause=$interval
      berth_take_gpu_sample
      berth_save_gpu_samples
    done
  fi
  berth_save_gpu_samples
}
