# shellcheck shell=bash disable=SC2154,SC2034
# Sourced by a command's script, which then names its layers, outermost first, and its program.
# berth_builder, the path of build.sh, is set above.
. ./build-state.sh # included
. ./build-sources.sh # included

# What to do about a layer's build: build, rebuild, or check (exit with 3 if there is none).
berth_mode=build
# The words that run a program inside the layers so far.
berth_inside=()
# The number of the last build so far, and a dot. A build belongs to the builds around it.
berth_base=
berth_command=${BASH_SOURCE[1]-}
[[ -z $berth_command || $berth_command == /* ]] || berth_command=$PWD/$berth_command
# Each further bash would read this file again, and undo the layers with what it activates.
[[ ${BASH_ENV-} == */init/bash ]] || unset BASH_ENV

# berth_need_package VARIABLE LOCAL_FOLDER exits with 4 unless the variable names a Python project.
berth_need_package() {
  local folder=${!1-}
  berth_refresh "$folder"
  [[ -n $folder ]] && [[ -f $folder/pyproject.toml || -f $folder/setup.py || -f $folder/setup.cfg ]] && return
  echo "berth: The environment installs $2, and its copy ${folder/\/.\///} has no pyproject.toml," \
    "setup.py or setup.cfg. Check that git does not ignore that file. If the copy was removed, submit anew." >&2
  exit 4
}

# Sets berth_build to the newest complete build of the layer kept in $1 that fits the snapshots.
berth_find() {
  local number state failed_at failed_attempt changed
  berth_build=
  berth_refresh "$1"
  for ((number = 1; ; number++)); do
    [[ -d $1/$berth_base$number ]] || break
  done
  while ((--number)); do
    berth_read_state "$1/$berth_base$number"
    if [[ $state == built ]] && berth_fits "$1/$berth_base$number"; then
      berth_build=$berth_base$number
      return
    fi
  done
  return 1
}

# berth_layer SHELL SCRIPT [HOME] adds a layer. One with a home is built first, if need be.
berth_layer() {
  local berth_prefix=
  if (($# > 2)); then
    if [[ $berth_mode == rebuild ]] || ! berth_find "$3"; then
      [[ $berth_mode != check ]] || exit 3
      berth_build=$("$BASH" "$berth_builder" "$berth_mode" "$3" "$berth_base" "$berth_command" \
        "${berth_inside[@]}" "$1" "$2" </dev/null) || exit
    fi
    berth_prefix=$3/$berth_build/prefix
    berth_base=$berth_build.
  fi
  berth_inside+=("$1" "$2" enter "$berth_prefix")
}

berth_exec() {
  # The shells that layers run in disagree on how to exec a program whose name starts with '-'.
  # shellcheck disable=SC2016
  [[ $1 != -* ]] || set -- bash -c 'exec -- "$@"' bash "$@"
  exec "${berth_inside[@]}" "$@"
}
