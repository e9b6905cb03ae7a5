# shellcheck shell=bash
# Prints what Berth needs to know of a host, and then which of the commands in the arguments it has.
for tmp in "${TMPDIR:-/tmp}" /tmp /var/tmp "$HOME"; do
  [[ ! -d $tmp || ! -w $tmp ]] || break
done
printf '%s\0' "$HOME" "${USER:-$(id -un)}" "${SCRATCH-}" "$PWD" "$HOSTNAME" "$tmp"
for tool; do
  ! type -P "$tool" >/dev/null || printf '%s\0' "$tool"
done
