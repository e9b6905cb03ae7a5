# shellcheck shell=bash
# Prints what Berth needs to know of a host, and then which of the commands in the arguments it has.
printf '%s\0' "$HOME" "${USER:-$(id -un)}" "${SCRATCH-}" "$PWD" "$HOSTNAME"
for tool; do
  ! type -P "$tool" >/dev/null || printf '%s\0' "$tool"
done
