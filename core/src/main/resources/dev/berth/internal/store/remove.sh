# shellcheck shell=bash
# Removes run directories. Arguments: the work directory, then their ids.
cd "$1/runs" 2>/dev/null || exit 0
shift
for id; do
  # The rename takes the run out of sight at once, so no client reads half of it.
  [[ ! -f $id/spec.json ]] || mv "$id" ".old-$id-$$" || [[ ! -e $id ]] || exit
done
# A job can leave read-only folders, and NFS keeps a log while a job that is ending has it open.
rm -rf .old-* 2>/dev/null || {
  sleep 2
  find .old-* -type d ! -perm -700 -exec chmod u+rwx {} \; 2>/dev/null
  rm -rf .old-*
} || exit
# Clients notice that the file has shrunk, and then read their jobs' markers afresh.
[[ ! -f ../events ]] || (($(wc -c <../events) < 4000000)) || : >../events
