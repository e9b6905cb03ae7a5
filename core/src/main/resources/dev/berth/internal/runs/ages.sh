# shellcheck shell=bash disable=SC2034
# Prints the time, and then "TIME PATH" for each path that exists, with the time of its last change.
# Argument: the folder that the paths start from. Input: the paths, a line each.
date +%s || exit
cd "$1" 2>/dev/null || exit 0
names=()
while IFS= read -r name; do [[ ! -e $name ]] || names[${#names[@]}]=$name; done
with_names stat_as '%Y %n' '%m %N' 2>/dev/null
true
