# shellcheck shell=bash
# Keeps what another client needs to reach a notebook, in the allocation's private folder.
# Arguments: "put" (from standard input) or "get" (nothing if there is none), and the file.
umask 077
case $1 in
  put) cat >"$2.new" && mv -f "$2.new" "$2" ;;
  get) [[ ! -f $2 ]] || cat "$2" ;;
esac
