#!/bin/bash
# Prints the jobs that meet the constraint $1, from the queue and then from the recent history.
# $2 is how many there can be. The rest are the columns.
constraint=$1 most=$2
shift 2
queued=$(condor_q -constraint "$constraint" "$@") || exit
printf '%s\n' "$queued"
[ "$most" != 1 ] || [ -z "$queued" ] || exit 0
# A site may keep no history.
condor_history -limit "$most" -scanlimit $((most + 10000)) -constraint "$constraint" "$@" || true
