# shellcheck shell=bash
# Run in the work directory. Arguments: the queue's id for a job, the name of its run directory, and the ending.
printf -v number %09d "${1%_*}"
for link in "$PWD"/direct/*/queue/"$number"; do
  [[ $(readlink "$link")/ != */runs/"$2"/* ]] || exec bash "$link/direct.sh" "${link%/queue/*}" interrupt "$1" "$3"
done
echo "It is not running." >&2
exit 1
