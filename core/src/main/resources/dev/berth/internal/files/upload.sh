# shellcheck shell=bash disable=SC2154
# Puts "data" from the archive on standard input in its place.
# Arguments: "file" or "folder", the target, and the name that a file takes inside a folder.

move_into() { mv -f -- "${@:2}" "$1/"; }

# Moves what one folder holds into another, with one mv for each folder that both have.
merge() {
  local entry there names=()
  for entry in "$1"/*; do
    there=$2/${entry##*/}
    if [[ -d $entry && ! -L $entry && -d $there ]]; then
      merge "$entry" "$there" || return
    else
      names[${#names[@]}]=$entry
    fi
  done
  with_names move_into "$2"
}

upload() {
  local folder=${2%/*}/ name=${2##*/}
  if [[ -d $2 || -z $name ]]; then
    folder=$2 name=$3
  elif [[ -e $2 && $1 == folder ]]; then
    fail "It is a file, and a folder cannot replace it."
  elif [[ -e $2 && ! -f $2 ]]; then
    fail "It is not a regular file."
  fi
  open_stage "$folder"
  unpack
  if [[ $1 == folder && $folder == "$2" ]]; then
    merge "$stage/data" "$folder"
  else
    mkdir "$stage/named" && mv "$stage/data" "$stage/named/$name" && merge "$stage/named" "$folder"
  fi
}

receive upload "$@"
