# shellcheck shell=bash
# Runs parts of scripts/test side by side. A part's output is kept, and printed when it is awaited.

part_logs=

# Usage: start_part NAME COMMAND...
start_part() {
  [ -n "$part_logs" ] || part_logs=$(mktemp -d)
  # A process group of its own lets stop_parts end all that the part has started.
  set -m
  "${@:2}" >"$part_logs/$1" 2>&1 </dev/null &
  set +m
  echo $! >"$part_logs/$1.pid"
}

await_part() {
  local status=0
  wait "$(<"$part_logs/$1.pid")" || status=$?
  cat "$part_logs/$1"
  rm "$part_logs/$1.pid"
  [ $status = 0 ] || die "the part '$1' failed"
  say "the part '$1' has passed, $SECONDS s after the start"
}

stop_parts() {
  [ -n "$part_logs" ] || return 0
  local file
  for file in "$part_logs"/*.pid; do
    [ -e "$file" ] || continue
    kill -- "-$(<"$file")" 2>/dev/null || true
    # A bare "wait" would also wait for a Docker engine that this script has started, for ever.
    wait "$(<"$file")" || true
  done
  rm -rf "$part_logs"
}
