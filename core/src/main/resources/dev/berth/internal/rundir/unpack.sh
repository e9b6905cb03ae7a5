# shellcheck shell=bash
# Makes the folder $1 out of the archive on standard input, whole or not at all. A folder that is
# there already is left as it is. A function that $2 names gets the folder before it appears, and its parent.
berth_unpack() (
  local staging=${1%/*}/.new-$$-$RANDOM
  umask 077
  [[ ! -d $1 ]] || exit 0
  # Moving into the parent fails if the name is taken; moving onto the name would nest instead.
  mkdir -p "$staging" && tar -xmof - -C "$staging" && "${2:-:}" "$staging/${1##*/}" "${1%/*}" &&
    { mv "$staging/${1##*/}" "${1%/*}/" || [[ -d $1 ]]; }
  local status=$?
  # shellcheck disable=SC2217 # It must not keep the request's input open.
  rm -rf "$staging" </dev/null >/dev/null 2>&1 &
  exit $status
)
