# shellcheck shell=bash
# berth_cache NAME FOLDER points a variable at a folder, unless the user's login has set it.
# Schedulers and sites set TMPDIR, so its value says nothing of the user's wish.
# Berth later empties only the folders that have the file .berth-made.
berth_cache() {
  [[ $1 == TMPDIR || -z ${!1-} ]] || return 0
  [[ -d $2 ]] || { mkdir -p -- "$2" && : >"$2/.berth-made"; } || return 0
  export "$1=$2"
}
