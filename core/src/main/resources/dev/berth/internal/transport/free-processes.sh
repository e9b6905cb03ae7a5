# shellcheck shell=bash
# Prints how many more processes this user may start here, or nothing if no limit is known.
# Both limits count threads. It starts one process at most, since there may be few to spare.
free='' limit=$(ulimit -u)
if [[ $limit != unlimited && $UID != 0 && -d /proc/self/task ]]; then
  free=$limit
  for process in /proc/[0-9]*; do
    [[ -O $process ]] && threads=("$process"/task/*) && free=$((free - ${#threads[@]}))
  done
fi
while IFS=: read -r _ controllers group; do
  [[ -z $controllers || $controllers == pids ]] || continue
  group=/sys/fs/cgroup/$controllers$group
  while [[ $group == /sys/fs/cgroup/* ]]; do
    if read -r limit <"$group/pids.max" && read -r used <"$group/pids.current" && [[ $limit != max ]]; then
      [[ -n $free ]] && ((free < limit - used)) || free=$((limit - used))
    fi
    group=${group%/*}
  done
done 2>/dev/null </proc/self/cgroup
echo "$free"
