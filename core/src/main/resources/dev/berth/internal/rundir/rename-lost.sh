# shellcheck shell=bash
# Gives the run directory $1 the path $2, unless another client has put a whole run there meanwhile.
[[ -d $1 && ! -s $1/spec.json && ! -e $2 ]] || exit 0
mv "$1" "$2" || [[ ! -e $1 ]]
