# shellcheck shell=bash disable=SC2034
# Shares out the CPUs and GPUs of one machine. queue.sh includes it for plain processes, and packed/worker.sh for a
# sweep's points. A slot is a count of CPUs and a list of devices with commas between, which may be empty.

berth_free_all_slots() { berth_used_cpus=0 berth_used_devices=,; }

berth_take_slot() { berth_used_cpus=$((berth_used_cpus + $1)) berth_used_devices+=$2,; }

# Sets berth_chosen to $2 free devices of the words in $4, and checks that $1 of the $3 CPUs are free.
# Otherwise it fails, and sets berth_lacking to "gpus" or "cpus".
berth_find_slot() {
  local device count=0
  berth_chosen='' berth_lacking=gpus
  for device in $4; do
    if ((count < $2)) && [[ $berth_used_devices != *,"$device",* ]]; then
      berth_chosen=${berth_chosen:+$berth_chosen,}$device
      count=$((count + 1))
    fi
  done
  ((count == $2)) || return
  berth_lacking=cpus
  ((berth_used_cpus + $1 <= $3))
}
