# shellcheck shell=bash disable=SC2034
. ../rundir/refresh.sh # included

# Reads the "state" file of the build folder $1 into state, failed_at and failed_attempt. The state
# is "purged" if the build has lost its "unread" file. build.sh describes both files.
berth_read_state() {
  state='' failed_at='' failed_attempt=''
  read -r state failed_at failed_attempt 2>/dev/null <"$1/state"
  [[ $state:$failed_at != built:unread || -e $1/unread ]] || state=purged
}
