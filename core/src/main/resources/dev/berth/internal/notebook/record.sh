# shellcheck shell=bash
# Stores or prints a notebook's ports and token for NotebookAddress.java, in the allocation's private folder.
# Arguments: "put" (reads standard input) or "get" (prints nothing if there is no file), and the file.
umask 077
case $1 in
  put) cat >"$2.new" && mv -f "$2.new" "$2" ;;
  get) [[ ! -f $2 ]] || cat "$2" ;;
esac
