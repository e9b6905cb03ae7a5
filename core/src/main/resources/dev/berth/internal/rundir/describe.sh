# shellcheck shell=bash
# Prints, for each folder that has the description $1 and with a NUL after each: the folder, the
# description, the output of a submit that exited with 0, the id that was found by name, why the
# submission was withdrawn, and the list of a script's jobs.
# Arguments: the description's name, a parent folder, and its children to read; by default all.
. ./refresh.sh # included

name=$1
berth_refresh "$2"
cd "$2" 2>/dev/null || { [[ ! -e $2 ]] && exit 0; } || exit
shift 2
(($#)) || set -- *
for folder; do
  [[ -f $folder/$name ]] || continue
  accepted=
  for file in "$folder"/try-*.code; do
    [[ -f $file ]] && read -r code <"$file" && [[ $code == 0 ]] && accepted=${file%.code}.out
  done
  printf '%s\0' "$folder"
  for file in "$folder/$name" "$accepted" "$folder"/{scheduler-id,withdrawn,script-jobs}; do
    text=
    [[ ! -f $file ]] || IFS= read -r -d '' text <"$file"
    printf '%s\0' "$text"
  done
done
