# shellcheck shell=bash
# Finds and kills the process tree of a command, by reading /proc. Without /proc it finds nothing.
# wrapper.sh, warn.sh and ranks/leader.sh include it.
. ./proc.sh # included

# Sets berth_tree to the pids in the arguments, the members of their process groups, and all their descendants,
# and berth_tree_roots to those whose parents are not in the tree. It also fills berth_names, berth_parents,
# berth_groups, berth_flags and berth_children, by pid, for every process.
berth_find_tree() {
  local file line name pid next=0 roots=" $* " chosen=() in_tree=()
  berth_names=() berth_parents=() berth_groups=() berth_flags=() berth_children=()
  for file in /proc/[0-9]*/stat; do
    berth_read_whole line <"$file" || continue
    pid=${line%% *} name=${line#*\(}
    # shellcheck disable=SC2086
    set -- ${line##*) }
    [[ $1 != Z ]] || continue
    # shellcheck disable=SC2034
    berth_names[pid]=${name%)*} berth_parents[pid]=$2 berth_groups[pid]=$3 berth_flags[pid]=$7
    berth_children[$2]+=" $pid"
    [[ $roots != *" $pid "* && $roots != *" $3 "* ]] || chosen+=("$pid")
  done
  while ((next < ${#chosen[@]})); do
    pid=${chosen[next++]}
    # shellcheck disable=SC2206
    [[ -n ${in_tree[pid]-} ]] || in_tree[pid]=yes chosen+=(${berth_children[pid]-})
  done
  berth_tree=("${!in_tree[@]}") berth_tree_roots=()
  for pid in "${berth_tree[@]}"; do
    [[ -n ${in_tree[berth_parents[pid]]-} ]] || berth_tree_roots+=("$pid")
  done
} 2>/dev/null

# Sets berth_alive to those pids in the arguments that still run, and fails if there are none.
berth_find_alive() {
  local pid line
  berth_alive=()
  for pid; do
    berth_read_whole line <"/proc/$pid/stat" && [[ ${line##*) } != Z* ]] && berth_alive+=("$pid")
  done
  ((${#berth_alive[@]}))
} 2>/dev/null

# Kills the process groups in the arguments, and descendants that have left them, as torchrun's workers do.
berth_kill_tree() {
  berth_find_tree "$@"
  kill -KILL -- "${@/#/-}" "${berth_tree[@]}"
} 2>/dev/null
