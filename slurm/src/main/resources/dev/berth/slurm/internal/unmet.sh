# shellcheck shell=bash disable=SC2034
# Slurm drops a dependency on one task of an array if that task is cancelled before it starts. So a job that waits
# for such tasks looks, as it starts, whether they have run. Arguments: the array's folder, and the task's.
berth_check_task() {
  # Opening the folders makes NFS look at them again.
  { true <"${2%/*/*}" && true <"${2%/*}" && true <"$2"; } 2>/dev/null
  # Only a sweep's point leaves a claim. A job of a user's own script shows no more than a cancel through Berth.
  if [[ ! -L $2/claim && (-e $1/batch.json || -e $2/cancelled) ]]; then
    local berth_other=${2%/points/*}
    berth_unmet="its dependency ${berth_other##*/}.${2##*/} was cancelled before it started"
  fi
}
