# shellcheck shell=bash
# Adds the archive on standard input to a sweep as changes/NAME, and asks for retries that run it.
# A name in retries/ belongs to whoever makes it first, so asking twice changes nothing.
# Arguments: the run directory, NAME, the sweep's origin before and after a change, and the retries.
. ./refresh.sh # included

umask 077
cd "$1" && read -r line <origin || exit
[[ $line == "$3" || $line == "$4" ]] || { echo "the sweep was deleted" >&2 && exit 1; }
change=$2 draft=.origin-$$-$RANDOM
berth_unpack "changes/$change" && mkdir -p retries || exit

# reclaim and prune look for what a run uses in these two places.
link() { [[ -L $2 ]] || ln -s "$1" "$2" || [[ -L $2 ]] || exit; }
link "changes/$change/submitted.json" "submitted-$change.json"
for file in "changes/$change"/commands/*.sh; do link "../$file" "commands/$change-${file##*/}"; done

# This comes before the retries, which a release that knows no changes would run as the first job.
[[ $line == "$4" ]] || { echo "$4" >"$draft" && mv -f "$draft" origin; } || exit

shift 4
for ((at = 1; at <= $#; at += 2000)); do
  names=("${@:at:2000}")
  errors=$(ln -s "${names[@]/#/../changes/$change/}" retries/ 2>&1) && continue
  berth_refresh "$PWD/retries"
  for name in "${names[@]}"; do
    [[ -L retries/$name || -e retries/$name ]] || { echo "$errors" >&2 && exit 1; }
  done
done
