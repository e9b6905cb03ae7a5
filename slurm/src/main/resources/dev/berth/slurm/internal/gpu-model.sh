# shellcheck shell=bash
# Prints the cluster's spelling of the GPU model $1, if that differs from $1 and only in case.
# The other arguments are sinfo's.
unset "${!SINFO_@}"
names=$(timeout 10 sinfo --noheader --all --format='%G %f' "${@:2}" 2>/dev/null |
  tr -s ' ,:(' '\n' | grep -ixF -- "$1" | sort -u)
[[ $names == "$1" || $names == *$'\n'* ]] || echo "$names"
