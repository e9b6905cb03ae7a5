#!/bin/bash
# Runs a command in a process group of its own, out of reach of Ctrl-C, and ends it on TERM.
set -m
"$@" <&0 &
command=$!
set +m
trap '' INT
trap 'kill "$command"' TERM
exec </dev/null >/dev/null 2>&1
wait "$command"
