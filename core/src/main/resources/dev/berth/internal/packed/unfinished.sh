# shellcheck shell=bash disable=SC2034
# The scheduler knows a packed sweep's workers, and not its points. So a job that depends on points waits for the
# workers, and then looks at the points as it starts.
. ../rundir/refresh.sh # included

# Arguments: "succeed" or "end", the sweep's run directory, and the points.
berth_check_dependencies() {
  local point folder outcome
  berth_refresh "$2/points"
  # A sweep can be deleted only once it has ended.
  [[ $1 == succeed || -d $2 ]] || return 0
  for point in "${@:3}"; do
    folder=$2/points/$point outcome=
    berth_refresh "$folder"
    [[ ! -f $folder/done ]] || read -r outcome _ <"$folder/done"
    [[ $outcome != SUCCEEDED ]] || continue
    [[ $1 == succeed || ! (-n $outcome || -e $folder/result || -e $folder/cancelled) ]] || continue
    berth_unmet="its dependency ${2##*/}.$point did not $1 before the sweep's workers left"
    return
  done
}
