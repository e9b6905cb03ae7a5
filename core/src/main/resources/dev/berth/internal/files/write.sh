# shellcheck shell=bash
# Replaces a file with standard input.
refresh "$1"
[[ ! -e $1 || -f $1 ]] || fail "It is not a regular file."
mkdir -p "${1%/*}/" && stage=$(mktemp -d "${1%/*}/.berth-part-XXXXXX") || exit
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP TERM PIPE
cat >"$stage/data" || fail "The disk or the quota may be full: cluster.storage() shows what takes the space."
if [[ -f $1 ]]; then
  chmod "$(stat -L -c %a "$1" 2>/dev/null || stat -L -f %Lp "$1")" "$stage/data" || exit
fi
mv -f "$stage/data" "$1"
