# shellcheck shell=bash
# Reaches all nodes of the job that it runs in.
#   steps.sh each PROGRAM...            runs a program once on each node, with all that the job has there
#   steps.sh signal SIGNAL PROGRAM...   runs it there with the pids of the job's steps as last arguments

# Arguments: more options, and the program. The step must not inherit the job's resources.
berth_become_step() {
  # shellcheck source=/dev/null
  . ./unset-resources.sh # included
  unset SLURM_{LABELIO,UNBUFFEREDIO,STDINMODE,STDOUTMODE,STDERRMODE,DISTRIBUTION}
  exec srun --overlap --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" \
    --ntasks-per-node=1 --mem=0 --cpu-bind=none --mpi=none --export=ALL --quiet "$@"
}

case $1 in
  each)
    # A step that names no count gets as few GPUs as its tasks need, and it can name only one count.
    berth_total=${SLURM_GPUS-} berth_gpus=(--gres="gpu:$BERTH_GPUS" --gpu-bind=none)
    ((BERTH_GPUS > 0)) || berth_gpus=()
    if [[ -n $berth_total && $berth_total != *,* ]] && ((${berth_total##*:} > BERTH_GPUS * SLURM_JOB_NUM_NODES ||
      ${berth_total##*:} % SLURM_JOB_NUM_NODES)); then
      echo "berth: the job's GPUs are not spread evenly over its nodes. Ask with gpu(n).nodes(m)." >&2
      exit 1
    fi
    # Memory that was asked for each CPU differs between nodes whose CPUs do.
    berth_per_cpu=${SLURM_MEM_PER_CPU:-0}
    berth_become_step --whole --kill-on-bad-exit=1 --wait=0 --job-name=berth-ranks "${berth_gpus[@]}" \
      "$BASH" "$0" on-node "$berth_per_cpu" "${@:2}"
    ;;
  on-node)
    export BERTH_NODE_RANK=$SLURM_NODEID BERTH_CPUS=${SLURM_CPUS_ON_NODE:-$BERTH_CPUS}
    (($2 == 0)) || export BERTH_MEMORY_MB=$(($2 * BERTH_CPUS))
    # With these, Lightning takes Slurm's tasks for its ranks.
    unset SLURM_NTASKS SLURM_NPROCS
    exec "${@:3}"
    ;;
  signal)
    # The program always prints a line. Where no step can start, Slurm signals every process.
    (berth_become_step --cpus-per-task=1 --gres=none --immediate=5 --input=none --chdir=/ --kill-on-bad-exit=0 \
      --wait=0 --job-name=berth-warning "$BASH" "$0" with-pids "${@:3}") |
      grep --line-buffered '' ||
      { echo "$2 direct" && scancel --signal="$2" "$SLURM_JOB_ID"; }
    ;;
  with-pids)
    berth_listing=$(scontrol listpids "$SLURM_JOB_ID") || exit
    berth_pids=()
    while read -r berth_pid _ berth_step _; do
      [[ $berth_step != *[!0-9]* && $berth_step != "$SLURM_STEP_ID" ]] || continue
      # With cgroups the list has slurmstepd too, which is root's.
      ! kill -0 "$berth_pid" 2>/dev/null || berth_pids+=("$berth_pid")
    done < <(printf '%s\n' "$berth_listing")
    ((${#berth_pids[@]})) || exec echo 'steps none'
    exec "${@:2}" "${berth_pids[@]}"
    ;;
esac
