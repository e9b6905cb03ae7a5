# shellcheck shell=bash disable=SC2034
# The scheduler knows a packed sweep's workers, and not its points. So a job that needs points to succeed waits for
# the workers, and then looks at the points as it starts.
. ../rundir/refresh.sh # included

# Arguments: the sweep's run directory, and the points.
berth_check_dependencies() {
  local point outcome
  berth_refresh "$1/points"
  for point in "${@:2}"; do
    berth_refresh "$1/points/$point"
    read -r outcome _ <"$1/points/$point/done" && [[ $outcome == SUCCEEDED ]] && continue
    berth_unmet="its dependency ${1##*/}.$point had not succeeded when the sweep's workers left"
    return
  done 2>/dev/null
}
