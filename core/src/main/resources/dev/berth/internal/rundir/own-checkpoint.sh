# shellcheck shell=bash
# A retry's checkpoint starts as hard links to the old job's files, and a program may write in place.
# So this replaces them with copies, on the node. It may be killed at any line, and is then run again.
berth_own_checkpoint() {
  local folder=$1
  [[ -e $folder.shared ]] || return 0
  # No copy is needed once the old job is deleted: the second column counts a file's links.
  # shellcheck disable=SC2010
  if [[ -d $folder && ! -d $folder.links ]] &&
    (($(LC_ALL=C ls -lAR "$folder" | LC_ALL=C grep -cE '^-[^ ]+ +([2-9]|1[0-9])'))); then
    rm -rf "$folder.copy"
    cp -a --reflink=auto "$folder" "$folder.copy" 2>/dev/null ||
      { rm -rf "$folder.copy" && cp -a "$folder" "$folder.copy"; } ||
      { rm -rf "$folder.copy"; return 1; }
    mv "$folder" "$folder.links" || return
  fi
  [[ -d $folder || ! -d $folder.links ]] || mv "$folder.copy" "$folder" || return
  rm -f "$folder.shared" || return
  rm -rf "$folder.links" 2>/dev/null || :
}

berth_own_checkpoint "$BERTH_CHECKPOINT_DIR" || {
  echo "the old job's checkpoint cannot be copied. Free some space, or delete the old job, and retry this one" |
    tee "${BERTH_REASON_FILE:-/dev/null}" >&2
  exit 1
}
