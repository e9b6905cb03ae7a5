# shellcheck shell=bash disable=SC2034,SC2154
# Arguments: the submission's id, the index, and the devices.
berth_scheduler_id=$1${berth_array:+_$2}
berth_index=$2
berth_records=$PWD/direct
# The devices are numbered as nvidia-smi numbers them.
export CUDA_VISIBLE_DEVICES=$3 CUDA_DEVICE_ORDER=PCI_BUS_ID
set --

berth_requeue() {
  case $1 in
    limit) echo "TIMED_OUT it reached its time limit" ;;
    warned) echo "PREEMPTED it was told to stop" ;;
    # A shutdown also ends the parent. TERM for this process alone means that a person killed it.
    *) ! kill -0 "$PPID" 2>/dev/null && echo "NODE_FAILED the machine shut down" ;;
  esac >"$berth_records/ended/$berth_index.why" &&
    [[ ! -e $berth_records/cancel/$berth_index ]] &&
    mv "$berth_records/ended/$berth_index.why" "$berth_records/again/$berth_index"
}
berth_stopped_jobs() {
  local id
  for id; do [[ -e $berth_queue/running/$id ]] || echo "$id"; done
}
