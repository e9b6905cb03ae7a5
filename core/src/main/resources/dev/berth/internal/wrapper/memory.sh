# shellcheck shell=bash disable=SC2034
# Sets berth_oom_kills to the number of processes that the kernel has killed in this cgroup for lack of
# memory. It starts no process, since it runs around every command.
berth_count_oom_kills() {
  local kinds path file name count
  berth_oom_kills=0 berth_cgroup_is_own=
  while IFS=: read -r _ kinds path; do
    [[ $path != */step_* && $path != */htcondor/* ]] || berth_cgroup_is_own=yes
    case ,$kinds, in
      # Each step has a cgroup of its own, and the job's counts for all of them.
      ,,) file=/sys/fs/cgroup${path%%/step_*}/memory.events ;;
      *,memory,*) file=/sys/fs/cgroup/memory$path/memory.oom_control ;;
      *) continue ;;
    esac
    while read -r name count; do
      [[ $name != oom_kill ]] || berth_oom_kills=$((berth_oom_kills + count))
    done <"$file"
  done </proc/self/cgroup
} 2>/dev/null
