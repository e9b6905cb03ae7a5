# shellcheck shell=bash
# Writes standard input to the file $1, by rename.
umask 077
draft=${1%/*}/.draft-$$-$RANDOM
cat >"$draft" && mv -f "$draft" "$1"
