# shellcheck shell=bash disable=SC2154,SC2034
# Makes a snapshot from an archive and from unchanged files of an earlier one, through stage.sh.
# Arguments: the base, the new snapshot's name, a umask for the base, which may be empty, and the
# folders that project.sh takes.
# The archive holds NAME/ and records/NAME/. If there are unchanged files it also has "from" (the
# earlier snapshot's name, its content's digest, and "copy" or "share"), "copy" (their names) and
# "sent" (the names of the others).

locate() {
  [[ -z $3 ]] || umask "$3"
  folder=$1/.berth-sync result=$1/$2
  refresh "$folder"
}

# Files that can be written are copied and not linked, or a job that edits one would change it under
# every other job. A job may have edited one already, so each must be as its snapshot recorded it.
take_unchanged() {
  local from content how recorded new=$whole/$2 state=$whole/records/$2/state odd
  read -r from content how <"$whole/from"
  read -r _ recorded <"$folder/$from/manifest" && [[ $recorded == "$content" ]] || return
  if [[ $how != share ]] || ! share_files "$1/$from" "$new" "$whole/copy"; then
    tar -cf - -C "$1/$from" --null -T "$whole/copy" |
      (umask 0 && exec tar -xof - --no-same-permissions -C "$new") || return
  fi
  # The lines that were recorded or sent are there at least twice, and so are not unique.
  odd=$(
    set -o pipefail
    cd "$new" || exit
    fingerprints "$whole/sent" >"$whole/known" &
    fingerprints "$whole/records/$2/files" >"$state" && wait $! &&
      sort "$state" "$folder/$from"/{state,state} "$whole"/{known,known} | uniq -u
  ) && [[ -z $odd ]]
}

commit() {
  # An earlier request made it, and its reply was lost.
  [[ ! -d $result ]] || return 0
  prepare_folders "${@:4}"
  if [[ -f $whole/from ]]; then
    take_unchanged "$@" || exit 75
  else
    snapshot_state "$whole/$2" "$whole/records/$2" >"$whole/records/$2/state" || return
  fi
  report_stranded "$1" "${@:4}"
  # The archive does not say who may read the records' folder, so the umask does.
  local mode
  printf -v mode %o $((0777 & ~$(umask)))
  chmod "$mode" "$whole/records/$2" &&
    echo "$2" >"$whole/last" &&
    mv "$whole/$2" "$1/" &&
    mv -f "$whole/records/$2" "$whole/last" "$folder/"
}

# Only a commit makes a folder of this name, and in one step.
is_placed() { [[ -d $result ]]; }

serve "$@"
