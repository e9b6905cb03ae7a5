# shellcheck shell=bash
# srun takes a job's memory, CPUs, GPUs and tasks from these variables as its own defaults.
unset "${!SLURM_MEM_@}" "${!SLURM_CPU@}" "${!SLURM_GPU@}" "${!SLURM_NTASKS@}" "${!SLURM_TRES_@}" "${!SRUN_@}" SLURM_NPROCS
