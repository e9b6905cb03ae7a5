# shellcheck shell=bash
# Describes the last snapshot in a base, in fields that end in NUL; prints nothing if there is none.
# Arguments: the base, and the digest of the project's stamps.
# Its name comes first, and alone if it is intact and has that digest. Then come its manifest, the
# state of its files when it was made, their state now or else "same", and their names.
read -r name 2>/dev/null <"$1/.berth-sync/last" || exit 0
records=$1/.berth-sync/$name
[[ -d $1/$name && -f $records/manifest && -f $records/state && -f $records/files && -f $records/folders ]] || exit 0
printf '%s\0' "$name"
made=$(<"$records/state")
now=$(snapshot_state "$1/$name" "$records")
[[ $now != "$made" ]] || now=same
read -r stamps _ <"$records/manifest"
[[ $now != same || $stamps != "$2" ]] || exit 0
printf '%s\0' "$(<"$records/manifest")" "$made" "$now"
cat "$records/files"
