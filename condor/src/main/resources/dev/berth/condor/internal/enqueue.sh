#!/bin/bash
# Hands job.sub to HTCondor. $1 starts the names of the files that remember a checked pool.
# $2 is the event log that all jobs share. With getenv, the job gets this script's variables.

# Without a shared file system the job would wait for ever, and HTCondor would not say why.
require_shared_files() {
  local domain checked domains
  domain=$(condor_config_val FILESYSTEM_DOMAIN 2>/dev/null) || return 0
  checked=$1${domain//[^A-Za-z0-9.-]/_}
  [ ! -e "$checked" ] || return 0
  # A collector that is down, or knows no machine, proves nothing.
  domains=$(condor_status -af FileSystemDomain 2>/dev/null | sort -u)
  [ -n "$domains" ] || return 0
  if ! printf '%s\n' "$domains" | grep -qixF -- "$domain"; then
    echo "No machine is in this host's FILESYSTEM_DOMAIN, \"$domain\"." >&2
    exit 1
  fi
  : >"$checked"
}

# Jobs get none of these from HTCondor, and sites may forbid getenv.
print_login() {
  local name
  for name in HOME USER LOGNAME SHELL PATH LANG LC_ALL SCRATCH CONDOR_CONFIG; do
    [ -z "${!name:-}" ] || printf 'export %s=%q\n' "$name" "${!name}" || return
  done
}

# The word ERROR marks a refusal, which is not tried again.
cannot_write() {
  echo "ERROR: cannot write in $PWD. Free some space there." >&2
  exit 1
}

require_shared_files "$1"
# Empty the shared log when it is large. Clients notice, and each submission has its own log too.
[ ! -f "$2" ] || (($(wc -c <"$2") < 16000000)) || : >"$2"

export USER=${USER:-$(id -un)}
{ print_login >login.env.$$ && mv -f login.env.$$ login.env; } || cannot_write
# gate.sh reads this to know whether the job is in the same queue as the gate.
echo "${_CONDOR_SCHEDD_HOST:-$HOSTNAME}" >submit-host || cannot_write

# The GPU model may be in a machine that has other models too.
berth_file=job.sub
if [ -e mixed-machines ] && [ -n "$(condor_status -constraint "$(<mixed-machines)" -af Name 2>/dev/null)" ]; then
  berth_file='job-mixed.sub'
fi

set -- -terse "$berth_file"
if grep -q BerthPoolMemory "$berth_file"; then
  berth_usual=$(condor_config_val JOB_DEFAULT_REQUESTMEMORY 2>/dev/null)
  [[ -z $berth_usual || $berth_usual == *[!0-9]* ]] || set -- -append "MY.BerthPoolMemory = $berth_usual" "$@"
fi

[ -e gate.sub ] || exec condor_submit "$@"

# The gate goes first, so that there is never a waiting job with nothing to let it through.
rm -f enqueued
condor_submit -terse gate.sub >/dev/null || exit
trap ': >enqueued' EXIT
condor_submit "$@"
