# shellcheck shell=bash disable=SC2034
# Prints the descriptions, submit replies and markers of many runs, each as `head` does among
# several files. Bash before 5.1 would read them a byte at a time.
# Arguments: the folder of the runs, and the most bytes of a file. Input: the ids, a line each.
shopt -s extglob
cd "$1" 2>/dev/null || { [[ ! -e $1 ]] && exit 0; } || exit
most=$2 names=()
markers='attempt-*|holder|note|cancelled|done|result|.output'
batch='spec.json|batch.json|try-*.code|try-*.out|scheduler-id|withdrawn|script-jobs'
own="@($batch|$markers)"

# Prints a sweep's retries as a file with a line for each: its name, or the target of its link.
print_retries() {
  local file names=()
  printf '\n==> .//%s/retries <==\n' "$1"
  for file in "$1"/retries/*; do
    if [[ -L $file ]]; then names+=("$file"); else echo "${file##*/}"; fi
  done
  with_names readlink
}

# Listing a folder also makes NFS forget which names were missing.
# shellcheck disable=SC2013,SC2206 # Ids are single words, and the variable is a pattern.
for id in $(cat); do
  names+=(.//"$id"/$own)
  [[ ! -d $id/points ]] || names+=(.//"$id"/points/*/$own)
  [[ ! -d $id/batches ]] || names+=(.//"$id"/batches/*/$own .//"$id"/changes/*/change.jso[n])
  [[ ! -d $id/retries ]] || print_retries "$id"
done

# A lone file would get no heading. The last one also tells where the text before it ends.
print_files() { echo && head -c "$most" /dev/./null "$@" /dev/./null; }

# A run or a .output that goes meanwhile is no error, but a marker that is left out would give a false state.
with_names print_files && exit
for name in "${names[@]}"; do
  [[ ! -f $name || $name == */.output ]] || true <"$name" || printf '\n==> %s/unreadable <==\n' "${name%/*}"
done
