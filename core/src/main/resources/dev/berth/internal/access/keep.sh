# shellcheck shell=sh
# Start-up files may reset the variables of the job and its environment. berth_keep copies them to berth_kept_NAME, and
# exports berth_restore, the code that puts them back. That names no value, so it needs no quoting.
# Argument: the shell's syntax, which is sh, csh or fish.
berth_keep() {
  berth_restore='' berth_path_is_kept=''
  # shellcheck disable=SC2086
  for berth_name in ${BERTH_SSH_KEPT-} ${BERTH_VARIABLES-} CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER ROCR_VISIBLE_DEVICES \
    HIP_VISIBLE_DEVICES TMPDIR OMP_NUM_THREADS MKL_NUM_THREADS OPENBLAS_NUM_THREADS NUMEXPR_NUM_THREADS; do
    if [ "$berth_name" = PATH ]; then
      berth_path_is_kept=yes
    elif eval "[ \"\${$berth_name+set}\" ]"; then
      eval "export berth_kept_$berth_name=\"\$$berth_name\""
      berth_add_step "$1" "export $berth_name=\"\$berth_kept_$berth_name\"" \
        "setenv $berth_name \$berth_kept_$berth_name:q" "set -gx $berth_name \$berth_kept_$berth_name"
    elif [ "$berth_name" = CUDA_VISIBLE_DEVICES ]; then
      berth_add_step "$1" "unset $berth_name" "unsetenv $berth_name" "set -e $berth_name"
    fi
  done
  # An environment's programs come first. With none, a conda that the start-up files activate must stay in front.
  export berth_kept_PATH="$PATH"
  # shellcheck disable=SC2016
  if [ -n "$berth_path_is_kept" ]; then
    berth_add_step "$1" 'export PATH="$berth_kept_PATH:$PATH"' 'setenv PATH "$berth_kept_PATH"":$PATH"' \
      'set -gx PATH $berth_kept_PATH $PATH'
  else
    berth_add_step "$1" 'export PATH="$PATH:$berth_kept_PATH"' 'setenv PATH "$PATH"":$berth_kept_PATH"' \
      'set -gx PATH $PATH $berth_kept_PATH'
  fi
  export berth_restore
}

# Arguments: the syntax, and the step for sh, csh and fish.
berth_add_step() {
  case $1 in
    sh) berth_restore="$berth_restore$2; " ;;
    csh) berth_restore="$berth_restore$3; " ;;
    fish) berth_restore="$berth_restore$4; " ;;
  esac
}
