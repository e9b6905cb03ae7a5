# shellcheck shell=bash
# Asks for the retries named on standard input in the run directory $1. Asking twice changes nothing.
umask 077
cd "$1" && mkdir -p retries || exit
while read -r name; do
  [[ -L retries/$name ]] || : >>"retries/$name" || exit
done
