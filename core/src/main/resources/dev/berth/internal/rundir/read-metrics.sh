# shellcheck shell=bash disable=SC2034
# Prints the start of many files, as `head` does. files/common.sh is sent ahead.
# Arguments: the run directory, and the most bytes of a file. Input: the files' paths in it, a line each.
[[ -e $1 ]] || missing "$1"
cd "$1" || exit
names=()
# The heading of an empty file marks where each text ends. No job would write one that is spelt like this.
# shellcheck disable=SC2013 # The paths are single words.
for file in $(cat); do names+=("$file" /dev/.//./null); done
with_names head -c "$2"
