# shellcheck shell=bash
# Prints a line that starts with its size for each file in the arguments, with one process.
. ./refresh.sh # included

files=()
for file; do
  berth_is_file "$file" || file=/dev/null
  files+=("$file")
done
# It opens each file, so NFS gives the true size.
wc -c "${files[@]}"
