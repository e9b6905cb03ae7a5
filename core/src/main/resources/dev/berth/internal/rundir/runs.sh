# shellcheck shell=bash
# Tells Berth's run directories from the user's own folders, which may lie beside them.
run_id='([0-9]{8}-[0-9]{6}-[a-z0-9]+|key-[a-f0-9]+)'

# A purge may have taken spec.json. The user's folders can be named for a time too, so such a name
# counts only with another of Berth's files.
is_run() {
  [[ ${1##*/} =~ ^$run_id$ && -d $1 ]] || return
  [[ -e $1/spec.json || ${1##*/} =~ ^key-.{20}$ || -L $1/claim || -e $1/try-1 || -e $1/batches/0/try-1 ]]
}

# Prints the names in a folder, if it exists. A pattern would take a failure for an empty folder.
list_names() {
  [[ ! -e $1 ]] || QUOTING_STYLE=literal command ls "$1/"
}
