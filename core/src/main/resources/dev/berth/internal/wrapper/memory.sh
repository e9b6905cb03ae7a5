# shellcheck shell=bash disable=SC2034
# Sets berth_oom_kills to the number of out-of-memory kills in this cgroup so far, and berth_cgroup_is_own if the
# cgroup is a Slurm or HTCondor job's. child.sh includes it. It runs around every command, so it forks nothing.
berth_count_oom_kills() {
  local kinds path file name count
  berth_oom_kills=0 berth_cgroup_is_own=
  while IFS=: read -r _ kinds path; do
    [[ $path != */step_* && $path != */htcondor/* ]] || berth_cgroup_is_own=yes
    case ,$kinds, in
      # In cgroup v2 each Slurm step has its own cgroup, and the job's cgroup above them counts the kills of all.
      ,,) file=/sys/fs/cgroup${path%%/step_*}/memory.events ;;
      *,memory,*) file=/sys/fs/cgroup/memory$path/memory.oom_control ;;
      *) continue ;;
    esac
    while read -r name count; do
      [[ $name != oom_kill ]] || berth_oom_kills=$((berth_oom_kills + count))
    done <"$file"
  done </proc/self/cgroup
} 2>/dev/null
