# shellcheck shell=bash disable=SC2154
# Kills what a point leaves behind, which would go on using the GPUs that the next one gets. worker.sh includes it.
# A point's processes are known by the variable BERTH_PACKED. Without /proc, this finds nothing.
. ../wrapper/processes.sh # included

berth_read_parent() {
  local line
  berth_read_whole line <"/proc/$1/stat" || return
  line=${line##*) ? }
  berth_parent=${line%% *}
} 2>/dev/null

# Kills the processes whose BERTH_PACKED starts with $1, and their descendants. A job that a point has submitted may
# inherit the variable, so only orphans count: those whose parent is now the worker or one of its ancestors.
berth_kill_strays() {
  local file strays=()
  # shellcheck disable=SC2013 # The paths are single words.
  for file in $(grep -lsF "BERTH_PACKED=$1" /proc/[0-9]*/environ </dev/null); do
    file=${file#/proc/}
    ! berth_read_parent "${file%/*}" || [[ $berth_ancestors != *" $berth_parent "* ]] || strays+=("${file%/*}")
  done
  ((${#strays[@]} == 0)) || berth_kill_tree "${strays[@]}"
}

# Starts a process that kills all points once the worker has gone, however it went, since another worker may then
# run them. It waits for the end of a pipe that only the worker has open, as descriptor 9.
berth_guard_against_strays() {
  berth_ancestors=' 1 ' berth_parent=$$
  while ((berth_parent > 1)); do
    berth_ancestors+="$berth_parent "
    berth_read_parent "$berth_parent" || break
  done
  exec 9> >(
    trap '' HUP INT TERM USR1 USR2
    # A login may export TMOUT, which would end the wait.
    unset TMOUT
    read -r _
    berth_kill_strays "$berth_self/"
  )
}
