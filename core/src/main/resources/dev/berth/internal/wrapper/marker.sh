# shellcheck shell=bash disable=SC2154
# Writes markers: the small files in the job's folder, $berth_job, from which clients read its state
# (see docs/run-directory.md). records.sh and allocation/holder.sh include it.

# A scheduler may signal every process of the job, and so kill a short command such as mv or date.
berth_retry() { "$@" || "$@" || "$@"; }

# Writes a draft and renames it, so that a marker appears whole. The line in "events" tells clients to read it.
# Arguments: the marker's name, its text, and optionally an existing file to use as the draft, which
# needs no free space. The markers of an attempt end with the CPU time used, from "times".
berth_mark() {
  local draft=${3:-$berth_job/.$1} line
  [[ -n ${3-} ]] || : >"$draft" || return
  { echo "$2" && { [[ $1 == note || $1 == holder || $1 == cancelled ]] || times; }; } 1<>"$draft" || return
  # NFS reports a failed write only on close, which bash does not check, so read the draft back.
  IFS= read -r line <"$draft" && [[ $line == "${2%%$'\n'*}" ]] || return
  berth_retry mv -f "$draft" "$berth_job/$1" || return
  echo "$BERTH_JOB_ID $1" >>"${berth_run%/*/*}/events" || :
}
