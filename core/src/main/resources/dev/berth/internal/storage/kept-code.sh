# shellcheck shell=bash disable=SC2154,SC2034
# Finds the snapshots and stored copies that the ended runs name, since a retry needs them. It
# follows uses.sh, which finds those of the live runs.
code_name='([0-9a-f]{32}|[0-9]{8}-[0-9]{6}-[0-9a-f]{8})'

# The wrapper is left out where possible: it is most of a run's text, and names no code.
print_ended_runs() {
  local id name found=() names=()
  for id in $ended; do
    found+=("$id"/*.json)
    if [[ -e $id/command.sh ]]; then
      found+=("$id/command.sh")
    else
      found+=("$id"/commands/*.sh "$id"/*.sub "$id"/job.s[h] "$id"/submit.s[h])
    fi
  done
  names=("${found[@]}")
  with_names cat 2>/dev/null && return
  # A run may have been deleted meanwhile, but one that cannot be read may name anything.
  names=()
  for name in "${found[@]}"; do [[ ! -f $name ]] || names+=("$name"); done
  with_names cat
}

# Each name becomes a variable, since searching a text of thousands for each would take minutes.
read_kept_code() {
  local found name
  [[ -n $ended && -d $runs && -d $runs/../code ]] || return 0
  found=$(
    set -o pipefail
    cd "$runs" && print_ended_runs | tr -cs 'A-Za-z0-9_-' '\n' |
      { grep -xE "$code_name" || (($? == 1)); } | sort -u
  ) || exit
  for name in $found; do printf -v "kept_${name//-/_}" 1; done
}

is_kept() {
  local name=${1##*/}
  [[ $name =~ ^$code_name$ ]] || return
  name=kept_${name//-/_}
  [[ -n ${!name-} ]]
}
