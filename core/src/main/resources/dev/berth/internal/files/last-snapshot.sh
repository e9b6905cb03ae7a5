# shellcheck shell=bash disable=SC2154
# Describes the last snapshot in a base, in fields that end in NUL; prints nothing if there is none.
# Arguments: the base, the digest of the project's stamps or content, and project.sh's folders.
# Its name comes first, and alone if it is intact and has that digest. Then come its manifest, the
# state of its files when it was made, their state now or else "same", and their names.
prepare_folders "${@:3}"
refresh "$1/.berth-sync/last"
read -r name 2>/dev/null <"$1/.berth-sync/last" || exit 0
records=$1/.berth-sync/$name
refresh "$records/manifest"
[[ -d $1/$name && -f $records/manifest && -f $records/state && -f $records/files && -f $records/folders ]] || exit 0
printf '%s\0' "$name"
made=$(<"$records/state")
# A job on another node may just have edited or removed a file.
(
  cd "$1/$name" && read_names "$records/folders" || exit
  for folder in "${names[@]}"; do [[ ! -d $folder ]] || true <"$folder"; done
  ! is_on_nfs || { read_names "$records/files" && refresh_names; }
) 2>/dev/null
now=$(snapshot_state "$1/$name" "$records")
[[ $now != "$made" ]] || now=same
read -r stamps content <"$records/manifest"
[[ $now != same || ($stamps != "$2" && $content != "$2") ]] || exit 0
printf '%s\0' "$(<"$records/manifest")" "$made" "$now"
cat "$records/files"
