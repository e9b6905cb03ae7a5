# shellcheck shell=bash disable=SC2154,SC2034
# Puts "data" from an archive in its place, through stage.sh.
# Arguments: "file" or "folder", the target, and the name that a file takes inside a folder.

locate() {
  refresh "$2"
  folder=${2%/*}/ final_name=${2##*/}
  if [[ -d $2 || -z $final_name ]]; then
    folder=$2 final_name=$3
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

serve "$@"
