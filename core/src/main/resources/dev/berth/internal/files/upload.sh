# shellcheck shell=bash disable=SC2154,SC2034
# Puts "data" from an archive in its place, through stage.sh.
# Arguments: "file" or "folder", the target, and the name that a file takes inside a folder.

locate() {
  refresh "$2"
  folder=${2%/*}/ final_name=${2##*/}
  if [[ -d $2 || -z $final_name ]]; then
    # A stage beside the target stays in use when something makes the target meanwhile.
    [[ -n $final_name && -d $folder.berth-part-$id ]] || folder=$2 final_name=$3
  elif [[ -e $2 && $1 == folder ]]; then
    fail "It is a file, and a folder cannot replace it."
  elif [[ -e $2 && ! -f $2 ]]; then
    fail "It is not a regular file."
  fi
  result=$folder/$final_name
}

commit() {
  if [[ $1 == folder && $folder == "$2" ]]; then
    merge "$whole/data" "$folder"
  else
    mkdir "$work/named" && mv "$whole/data" "$work/named/$final_name" && merge "$work/named" "$folder"
  fi
}

# The target may be older than this upload, so compare sizes and times.
is_placed() {
  local name stamp expected='' names=()
  while IFS= read -r -d '' name && IFS= read -r -d '' stamp; do
    name=$result${name#data}
    [[ -e $name || -L $name ]] || return
    [[ -z $stamp ]] || names[${#names[@]}]=$name expected+=$stamp$'\n'
  done
  [[ $(with_names stat_as '%s %Y' '%z %m') == "${expected%$'\n'}" ]]
}

serve "$@"
