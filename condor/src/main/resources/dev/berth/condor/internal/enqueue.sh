#!/bin/bash
# Hands job.sub to HTCondor. $1 starts the names of the files that remember a checked pool.
# $2 is the event log that all jobs share.

# Without a shared file system the job would wait for ever, with no word of why.
require_shared_files() {
  local domain checked domains
  domain=$(condor_config_val FILESYSTEM_DOMAIN 2>/dev/null) || return 0
  checked=$1${domain//[^A-Za-z0-9.-]/_}
  [ ! -e "$checked" ] || return 0
  # A collector that is down, or knows no machine, proves nothing.
  domains=$(condor_status -af FileSystemDomain 2>/dev/null | sort -u)
  [ -n "$domains" ] || return 0
  if ! grep -qixF -- "$domain" <<<"$domains"; then
    echo "No machine is in this host's FILESYSTEM_DOMAIN, \"$domain\"." >&2
    exit 1
  fi
  : >"$checked"
}
require_shared_files "$1"

# Clients notice that it has shrunk, and each submission's own log keeps the past.
[ ! -f "$2" ] || (($(wc -c <"$2") < 16000000)) || : >"$2"

# Jobs get none of these from HTCondor, and sites may forbid getenv.
export USER=${USER:-$(id -un)}
for name in HOME USER LOGNAME SHELL PATH LANG LC_ALL SCRATCH CONDOR_CONFIG; do
  [ -z "${!name:-}" ] || printf 'export %s=%q\n' "$name" "${!name}"
done >login.env.$$ && mv -f login.env.$$ login.env || exit

# A gate tells by this whether it can expect the job in its own queue.
echo "$HOSTNAME" >submit-host || exit

# The GPU model may be in a machine that has other models too.
job=job.sub
if [ -e mixed-machines ] && [ -n "$(condor_status -constraint "$(<mixed-machines)" -af Name 2>/dev/null)" ]; then
  job='job-mixed.sub'
fi

set -- -terse "$job"
if grep -q BerthPoolMemory "$job"; then
  usual=$(condor_config_val JOB_DEFAULT_REQUESTMEMORY 2>/dev/null)
  [[ -z $usual || $usual == *[!0-9]* ]] || set -- -append "MY.BerthPoolMemory = $usual" "$@"
fi

[ -e gate.sub ] || exec condor_submit "$@"

# The gate goes first, so that there is never a waiting job with nothing to let it through.
rm -f enqueued
condor_submit -terse gate.sub >/dev/null || exit
trap ': >enqueued' EXIT
condor_submit "$@"
