# shellcheck shell=bash disable=SC2154,SC2034
# Makes a snapshot from an archive and from unchanged files of an earlier one, through stage.sh.
# Arguments: the base, the new snapshot's name, and a umask for the base, which may be empty.
# The archive holds NAME/ and records/NAME/, and for the unchanged files: "from" (the earlier
# snapshot's name), "copy" (their names) and "expected" (their fingerprints).

locate() {
  [[ -z $3 ]] || umask "$3"
  folder=$1/.berth-sync result=$1/$2
  refresh "$folder"
}

# They are copied and not linked, or a job that edits one would change it under every other job.
copy_unchanged() {
  local from
  read -r from <"$whole/from"
  tar -cf - -C "$1/$from" --null -T "$whole/copy" |
    (umask 0 && exec tar -xof - --no-same-permissions -C "$whole/$2") &&
    [[ $(cd "$whole/$2" && fingerprints "$whole/copy") == "$(<"$whole/expected")" ]]
}

commit() {
  # An earlier request made it, and its reply was lost.
  [[ ! -d $result ]] || return 0
  [[ ! -f $whole/from ]] || copy_unchanged "$@" || exit 75
  # The archive does not say who may read the records' folder, so the umask does.
  chmod "$(printf %o $((0777 & ~$(umask))))" "$whole/records/$2" &&
    snapshot_state "$whole/$2" "$whole/records/$2" >"$whole/records/$2/state" &&
    echo "$2" >"$whole/last" &&
    mv "$whole/$2" "$1/" &&
    mv -f "$whole/records/$2" "$whole/last" "$folder/"
}

# Only a commit makes a folder of this name, and in one step.
is_placed() { [[ -d $result ]]; }

serve "$@"
