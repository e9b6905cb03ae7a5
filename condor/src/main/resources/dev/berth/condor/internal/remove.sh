#!/bin/bash
# Removes every cluster that meets the constraint $1. condor_rm -constraint would miss factories.
clusters=$(condor_q -factory -constraint "$1" -af ClusterId && condor_q -constraint "$1" -af ClusterId) || exit
[ -n "$clusters" ] || exit 0
mapfile -t clusters < <(printf '%s\n' "$clusters" | sort -u)
condor_rm "${clusters[@]}" >/dev/null
