# shellcheck shell=bash
# shellcheck disable=SC2154 # Modules.java sets the variables.

# `module` is a function of login shells, which a job's shell may not have inherited.
berth_define_module() {
  local file before=$PATH
  for file in "${LMOD_PKG:-/nonexistent}/init/bash" "${MODULESHOME:-/nonexistent}/init/bash" \
    /etc/profile.d/{lmod,z00_lmod,modules}.sh /etc/profile; do
    # shellcheck source=/dev/null
    [[ ! -r $file ]] || . "$file" >/dev/null 2>&1
    # /etc/profile may start PATH afresh.
    [[ $PATH == *"$before"* ]] || PATH=$before:$PATH
    ! type module >/dev/null 2>&1 || return 0
  done
  echo "berth: there is no module command on $HOSTNAME, so $berth_names cannot be loaded." >&2
  return 1
}

berth_load() {
  local berth_here=$PWD berth_word
  type module >/dev/null 2>&1 || berth_define_module || return
  [[ -z $berth_purged ]] || module purge
  eval "set -- $berth_folders"
  for berth_word; do module use "$berth_word" || return; done
  eval "set -- $berth_names"
  for berth_word; do
    module load "$berth_word" || {
      echo "berth: the module $berth_word did not load on $HOSTNAME." >&2
      return 1
    }
  done
  cd -- "$berth_here" || return
}

berth_load </dev/null >&2 || exit 1
exec -- "${@:3}"
