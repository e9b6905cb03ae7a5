# shellcheck shell=sh
# Runs the arguments, unless there is no program $0.
command -v -- "$0" >/dev/null || [ -e "$0" ] || {
  printf 'berth: there is no program named "%s". %s\n' "$0" \
    'Command.of takes each word by itself; for a whole line, use Command.shell.' >&2
  exit 127
}
exec "$@"
