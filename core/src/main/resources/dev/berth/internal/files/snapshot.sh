# shellcheck shell=bash disable=SC2154
# Makes a snapshot from the archive on standard input and from unchanged files of an earlier one.
# Arguments: the base, the new snapshot's name, and a umask for the base, which may be empty.
# The archive holds NAME/ and records/NAME/, and for the unchanged files: "from" (the earlier
# snapshot's name), "copy" (their names) and "expected" (their fingerprints).

# They are copied and not linked, or a job that edits one would change it under every other job.
copy_unchanged() {
  local from
  read -r from <"$stage/from"
  tar -cf - -C "$1/$from" --null -T "$stage/copy" | tar -xpof - -C "$stage/$2" &&
    [[ $(cd "$stage/$2" && fingerprints "$stage/copy") == "$(<"$stage/expected")" ]]
}

snapshot() {
  [[ -z $3 ]] || umask "$3"
  mkdir -p "$1/.berth-sync" || exit
  open_stage "$1/.berth-sync"
  unpack
  [[ ! -f $stage/from ]] || copy_unchanged "$@" || exit 75
  snapshot_state "$stage/$2" "$stage/records/$2" >"$stage/records/$2/state" &&
    echo "$2" >"$stage/last" &&
    mv "$stage/$2" "$1/" &&
    mv -f "$stage/records/$2" "$stage/last" "$1/.berth-sync/"
}

receive snapshot "$@"
