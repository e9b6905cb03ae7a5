# shellcheck shell=bash
# NFS remembers for up to a minute that a name in a folder was missing, and what size a file had.
# Opening the folder, or the file, makes it ask the server again. That costs no listing.

# Makes the names in the folder $1 current. The folder itself may have been missing.
berth_refresh() {
  [[ -d $1 || $1 != /*/* ]] || berth_refresh "${1%/*}"
  [[ ! -d $1 ]] || true 2>/dev/null <"$1" || :
}

# Tells whether $1 is a file, and does not take NFS's word that it is missing.
berth_is_file() {
  [[ -f $1 ]] || { berth_refresh "${1%/*}" && [[ -f $1 ]]; }
}
