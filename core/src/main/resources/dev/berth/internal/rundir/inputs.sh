# shellcheck shell=bash
# A site's purge takes files one by one, and a command must not run without those it was given.
berth_require() {
  [[ ! -e $1 ]] || return 0
  echo "its input $1 has been removed, as by a purge of the work directory. Submit the job again" |
    tee "${BERTH_REASON_FILE:-/dev/null}" >&2
  exit 1
}
