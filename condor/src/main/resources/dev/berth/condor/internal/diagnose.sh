#!/bin/bash
# Prints one line for each finding: its name, the exit code of its command, and what that printed.
finding() {
  local name=$1 text code
  shift
  text=$("$@" 2>&1)
  code=$?
  printf '%s %s %s\n' "$name" "$code" "${text//$'\n'/ }"
}
domains() (
  set -o pipefail
  condor_status -af FileSystemDomain | sort -u
)
finding version condor_version
finding schedd condor_q -constraint false -af ClusterId
finding domain condor_config_val FILESYSTEM_DOMAIN
finding domains domains
finding bridge command -v condor_ssh_to_job
finding bridgeAllowed condor_config_val ENABLE_SSH_TO_JOB
