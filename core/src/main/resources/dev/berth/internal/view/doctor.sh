# shellcheck shell=bash
# Prints facts about the login node, as lines of "name value".
# $1 is the work directory, $2 the profile's scratch folder or nothing, and the rest are tools.
work=$1
scratch=$2
shift 2

echo "bash ${BASH_VERSION%%(*}"
echo "clock $(date +%s)"
for tool; do
  if command -v "$tool" >/dev/null 2>&1; then echo "tool.$tool yes"; fi
done
if [ -n "$scratch" ] && [ ! -d "$scratch" ]; then echo "noScratch yes"; fi

# The work directory is not made here: until the first job, its nearest existing parent is checked.
folder=$work
while [ ! -e "$folder" ] && [ "$folder" != / ]; do
  folder=${folder%/*}
  folder=${folder:-/}
done

# Only a real write shows a full quota or a read-only mount.
probe=$folder/.berth-doctor-$$-$RANDOM
if ! complaint=$({ echo probe >"$probe"; } 2>&1); then
  echo "unwritable $folder: ${complaint##*: }"
fi
rm -f -- "$probe" 2>/dev/null

# The name of a file system may hold spaces, so the number is found by the percentage after it.
pattern='([0-9]+) +[0-9]+% '
if [[ $(df -Pk -- "$folder" 2>/dev/null) =~ $pattern ]]; then
  echo "freeKilobytes ${BASH_REMATCH[1]}"
fi
