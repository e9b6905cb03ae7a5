#!/bin/bash
# Becomes a shell inside the job. condor_ssh_to_job starts this in the submission's folder.

# shellcheck source=/dev/null
. ./login.env

# HTCondor keeps the slot for as long as a session is open, so the session must end with the job.
hang_up_after_job() {
  local job=${_CONDOR_JOB_PIDS%% *}
  while kill -0 "$job"; do
    kill -0 $$ || return
    sleep 2
  done
  sleep 1
  kill -HUP "$PPID" $$
}
if [ -n "${_CONDOR_JOB_PIDS:-}" ]; then
  (hang_up_after_job &) </dev/null >/dev/null 2>&1
fi

if [ "${1:-}" = login ]; then
  cd || exit
  exec "${SHELL:-bash}" -l
fi
exec bash
