# shellcheck shell=sh
# The innermost layer of a job with GPUs. It says so if torch cannot use them.
# It only reads torch's version file, since an import takes seconds.

# Succeeds if torch is in this folder of packages.
berth_check_torch() {
  [ -r "$1/torch/version.py" ] || return
  berth_cpu_only=
  while read -r berth_line; do
    case $berth_line in
      cuda*=*[\'\"]* | hip*=*[\'\"]* | xpu*=*[\'\"]*) return 0 ;;
      cuda*=*None*) berth_cpu_only=yes ;;
    esac
  done <"$1/torch/version.py"
  [ -z "$berth_cpu_only" ] || echo "berth: this job has GPUs, but the torch in $1 is built for CPUs" \
    "only. Install a CUDA build. For conda, set the profile's conda.cuda or list pytorch-gpu." >&2
}

berth_sees_outer_packages() {
  [ -r "$1/pyvenv.cfg" ] || return
  while read -r berth_line; do
    case $berth_line in include-system-site-packages*true) return 0 ;; esac
  done <"$1/pyvenv.cfg"
  return 1
}

# Looks where the first Python on PATH would.
berth_find_torch() {
  berth_rest=${PYTHONPATH:+$PYTHONPATH:}
  while [ -n "$berth_rest" ]; do
    ! berth_check_torch "${berth_rest%%:*}" || return 0
    berth_rest=${berth_rest#*:}
  done
  berth_rest=$PATH:
  while [ -n "$berth_rest" ]; do
    berth_bin=${berth_rest%%:*} berth_rest=${berth_rest#*:}
    [ -x "$berth_bin/python" ] || [ -x "$berth_bin/python3" ] || continue
    berth_root=${berth_bin%/bin*}
    # conda links python3.1 to python3.12, so the longer name is tried first.
    for berth_packages in "$berth_root"/local/lib/python3*/dist-packages \
      "$berth_root"/lib/python3.??/*-packages "$berth_root"/lib*/python3*/*-packages; do
      ! berth_check_torch "$berth_packages" || return 0
    done
    berth_sees_outer_packages "$berth_root" || return 0
  done
}

berth_find_torch
exec "$@"
