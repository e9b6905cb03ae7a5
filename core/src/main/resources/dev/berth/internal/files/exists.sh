# shellcheck shell=bash
# Succeeds if a path leads to anything.
refresh "$1"
[[ -e $1 ]]
