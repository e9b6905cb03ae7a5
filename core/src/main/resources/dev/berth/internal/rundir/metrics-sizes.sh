# shellcheck shell=bash disable=SC2034
# Prints "SIZE FILE" for each file that exists, among lines with totals. files/common.sh is sent ahead.
# Argument: the run directory. Input: the files' paths in it, a line each.
refresh "$1"
[[ -e $1 ]] || missing "$1"
cd "$1" || exit
refresh "$1/points"
names=()
# shellcheck disable=SC2013 # The paths are single words.
for file in $(cat); do
  folder=./$file folder=${folder%/*}
  [[ -d $folder ]] || continue
  # Opening the folder makes NFS forget that the file was missing. One that cannot be opened is an error.
  true <"$folder" || exit
  [[ ! -e $file ]] || names+=("$file")
done
# It opens each file, so NFS gives the true size.
with_names wc -c
