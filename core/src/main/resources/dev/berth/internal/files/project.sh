# shellcheck shell=bash disable=SC2154
# What the snapshots of a Project need beyond those of a plain folder. Functions that take folders
# get three arguments for each: "link", "keep" or "make", its name in a snapshot, and its path.

# This runs at every sync, since a purge may take a folder while the project stays the same.
prepare_folders() {
  while (($# > 0)); do
    refresh "$3"
    if [[ $1 != link ]]; then
      [[ -d $3 ]] || (umask 077 && mkdir -p -- "$3") || exit
    elif [[ ! -d $3 || ! -x $3 ]]; then
      echo "The project links \"$2\" to $3, but $HOSTNAME has no folder there that you may enter." \
        "Make or upload that folder, or correct the link." >&2
      exit 66
    fi
    shift 3
  done
}

# Names the folders in a base's last snapshot that hold files and are now to be kept. Arguments: the
# base, and the folders.
report_stranded() {
  local base=$1 last files
  read -r last 2>/dev/null <"$base/.berth-sync/last" || return 0
  shift
  while (($# > 0)); do
    if [[ $1 == keep && ! -L $base/$last/$2 && ! $base/$last/$2 -ef $3 ]]; then
      files=("$base/$last/$2"/[!.]*)
      ((${#files[@]} == 0)) || echo "berth-stranded $base/$last/$2"
    fi
    shift 3
  done
}

# Makes hard links. Arguments: the old snapshot, the new one, and the file that lists the names.
# It fails where the file system or cp has none. It also fails where a read-only file can be
# written, as by root, since one job's write would then reach every snapshot.
# Each link waits for the file server, so several are made at a time.
share_files() (
  cd "$1" && IFS= read -r -d '' first <"$3" && [[ ! -w $first ]] &&
    xargs -0 -n 500 -P 4 cp -lP --parents -t "$2" -- <"$3"
) 2>/dev/null
