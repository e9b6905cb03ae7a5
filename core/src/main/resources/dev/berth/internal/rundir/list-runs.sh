# shellcheck shell=bash
# Prints a line for each run directory in $1: its id, and " lost" if it has lost its spec.json.
set -o pipefail
list_names "$1" | while IFS= read -r id; do
  is_run "$1/$id" || continue
  if [[ -s $1/$id/spec.json ]]; then echo "$id"; else echo "$id lost"; fi
done
