# shellcheck shell=bash
# Prints the markers of each job folder in the arguments as NAME NUL TEXT NUL, and a NUL after each.
. ./refresh.sh # included

parent=
for job; do
  # A sweep's point has no folder until it starts.
  [[ ${job%/*} == "$parent" ]] || berth_refresh "${job%/*}"
  parent=${job%/*}
  # Listing the folder comes first, since that makes NFS forget which names were missing.
  # An ending is read before the markers that explain it, since a job may write both during this loop.
  for file in "$job"/attempt-* "$job"/{done,result,holder,note,cancelled,.output}; do
    [[ -f $file ]] || continue
    text=
    # The wrapper renames .output as it ends, which may be just now.
    { IFS= read -r -d '' -n 1048576 text || :; } <"$file" || [[ $file == */.output ]] || exit
    # On a full disk "cancelled" stays empty, and it stops the wrapper all the same.
    [[ -n $text || $file != */cancelled ]] || text=$'by somebody, through Berth\n'
    # A crash can leave a file of NUL bytes.
    [[ -z $text ]] || printf '%s\0%s\0' "${file##*/}" "$text"
  done
  printf '\0'
done
