#!/bin/bash
# Prints the job whose id is $1, its gate, and HTCondor's analysis of it against the pool as it is
# and as it would be with nothing running. $2 is the job's name. The rest are the columns.
id=$1 name=$2
shift 2
condor_q -constraint "(ClusterId == ${id%.*} && ProcId == ${id#*.} && BerthName == \"$name\")
  || BerthGateOf == \"$name\"" "$@" || exit

slots=$(mktemp -d) || exit
trap 'rm -rf "$slots"' EXIT
condor_status -long -constraint 'DynamicSlot =!= true' >"$slots/now" || exit

# A partitionable slot advertises what is left of it, which would make a busy machine look small.
sed -E '
  s/^(Cpus|Memory|Disk|GPUs) = (.*)/\1 = TotalSlot\1 ?: \2/I
  /^AvailableGPUs = /d
  /^AssignedGPUs = "/ {
    p
    s/^[^"]*"(.*)"/\1/
    s/-/_/g
    s/[^, ]+/GPUs_&/g
    s/.*/AvailableGPUs = { & }/
  }' "$slots/now" >"$slots/empty" || exit

for pool in now empty; do
  echo '~analysis~'
  [ ! -s "$slots/$pool" ] || condor_q "$id" -better-analyze -wide -slotads "$slots/$pool"
done
exit 0
