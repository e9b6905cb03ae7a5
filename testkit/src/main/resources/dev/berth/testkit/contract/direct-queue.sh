# shellcheck shell=bash disable=SC1091,SC2154
# Prints a name for each job that waits or runs in the work directory $1. It only reads.
for link in "$1"/direct/*/queue/*; do
  { source "$link/request.sh" && source "$link/direct/granted.sh" && read -r next <"$link/direct/next"; } 2>/dev/null || continue
  for ((index = 0; index < size; index++)); do
    if [[ -e ${link%/queue/*}/running/${id}_$index || -e $link/direct/again/$index ]] ||
      [[ $index -ge $next && ! -e $link/direct/cancel/$index ]]; then
      echo "$name"
    fi
  done
done
true
