# shellcheck shell=bash disable=SC2034
# Finds what the live runs use. Input: the ids of the runs that have ended, a line each. Every other
# run counts as live, also one that is submitted while this script runs.
#   words    all words in the live runs' files. The names that Berth gives are single words.
#   unknown  a live run whose files do not tell all that it uses
runs=$1/runs
ended=$(cat)
seen=$ended words='' unknown=''

# An allocation or a user's script may use anything, and so may a run that has lost files.
names_all_it_uses() {
  local text='' start='"format" *: *1,.*"kind" *: *"(job|sweep)"'
  IFS= read -r -d '' -n 300 text 2>/dev/null <"$1/spec.json"
  [[ $text =~ $start ]] && [[ -s $1/command.sh || -s $1/commands/0.sh ]]
}

print_run() {
  local names=("$1"/*.json "$1"/*.sh "$1"/commands/*.sh)
  with_names cat 2>/dev/null
  echo
}

read_new_runs() {
  local id fresh live=()
  # A name that was seen is there at least twice, and so is not unique.
  fresh=$(
    set -o pipefail
    { printf '%s\n' "$seen" "$seen" && list_names "$runs"; } | sort | uniq -u
  ) || exit
  [[ -n $fresh ]] || return 0
  seen+=$'\n'$fresh
  while IFS= read -r id; do
    is_run "$runs/$id" || continue
    live+=("$runs/$id")
    names_all_it_uses "$runs/$id" || unknown=$id
  done < <(echo "$fresh")
  ((${#live[@]})) || return 0
  words+=$'\n'$(
    set -o pipefail
    for id in "${live[@]}"; do print_run "$id"; done | tr -cs 'A-Za-z0-9_-' '\n' | sort -u
  ) || exit
}

read_new_runs
