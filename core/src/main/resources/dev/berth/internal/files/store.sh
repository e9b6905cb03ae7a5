# shellcheck shell=bash disable=SC2154,SC2034
# Moves data/HASH/NAME from an archive into the folder $1, through stage.sh.

locate() {
  umask 077
  folder=$1 result=$1
  refresh "$folder"
}

# Another client may store the same files at the same time. A whole file is never replaced, since
# on NFS that would take it from the jobs that have it open.
commit() {
  local file there names=("$whole"/data/*)
  # This fails for each hash whose folder holds something already.
  with_names move_into "$folder" 2>/dev/null
  for file in "$whole"/data/*/*; do
    there=$folder/${file#"$whole"/data/}
    refresh "$there"
    [[ -f $there && $(stat_as %s %z "$there") == "$(stat_as %s %z "$file")" ]] ||
      { mkdir -p "${there%/*}" && mv -f "$file" "$there"; } || return
  done
}

# After a cut the client asks again which files are there, and sends only the others.
is_placed() { false; }

serve "$@"
