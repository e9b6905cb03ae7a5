# shellcheck shell=bash disable=SC2154
# Replaces a file with standard input.
[[ ! -e $1 || -f $1 ]] || fail "It is not a regular file."
open_stage "${1%/*}/"
cat >"$stage/data" || fail "The disk or the quota may be full: cluster.storage() shows what takes the space."
if [[ -f $1 ]]; then
  chmod "$(stat -L -c %a "$1" 2>/dev/null || stat -L -f %Lp "$1")" "$stage/data" || exit
fi
mv -f "$stage/data" "$1"
