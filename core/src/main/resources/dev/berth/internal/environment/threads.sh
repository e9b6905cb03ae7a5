# shellcheck shell=bash
# Numerical libraries start a thread for each core of the node, however few of them were granted.
# The CPUs are shared by the node's tasks, by the processes that each task starts, and by the GPUs,
# since trainers start a process for each. berth_processes is 0 for one on each GPU, or else each CPU.
if [[ -n ${BERTH_CPUS-} ]]; then
  berth_threads=$((${berth_processes:-1} * ${BERTH_TASKS:-1}))
  berth_threads=$((berth_threads > ${BERTH_GPUS:-0} ? berth_threads : ${BERTH_GPUS:-0}))
  berth_threads=$((berth_threads > 0 && berth_threads < BERTH_CPUS ? BERTH_CPUS / berth_threads : 1))
  for berth_name in {OMP,MKL,OPENBLAS,NUMEXPR}_NUM_THREADS; do
    export "$berth_name=${!berth_name:-$berth_threads}"
  done
fi
