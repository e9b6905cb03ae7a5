# shellcheck shell=bash
# Prints a range for each three arguments.
while (($#)); do
  berth_range "$1" "$2" "$3" || exit
  shift 3
done
