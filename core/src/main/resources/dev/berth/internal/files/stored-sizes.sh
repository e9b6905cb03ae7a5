# shellcheck shell=bash
# Prints "SIZE NAME//" for each of the named files that is in the folder $1.
# Input: the names, each with a NUL.
refresh "$1"
cd "$1" 2>/dev/null || exit 0
names=()
while IFS= read -r -d '' name; do names[${#names[@]}]=$name; done
refresh_names
with_names stat_as '%s %n//' '%z %N//' 2>/dev/null || :
