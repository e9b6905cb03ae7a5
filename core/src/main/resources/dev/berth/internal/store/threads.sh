# shellcheck shell=bash
# Numerical libraries start a thread for each core of the node, however few of them were granted.
[[ -z ${BERTH_CPUS-} ]] || for berth_name in {OMP,MKL,OPENBLAS,NUMEXPR}_NUM_THREADS; do
  export "$berth_name=${!berth_name:-$BERTH_CPUS}"
done
