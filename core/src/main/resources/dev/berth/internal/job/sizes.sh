# shellcheck shell=bash
# Prints a line that starts with its size for each file in the arguments, with one process.
files=()
for file; do
  [[ -f $file ]] || file=/dev/null
  files+=("$file")
done
wc -c "${files[@]}"
