#!/bin/sh
# Starts the ssh of one hop, so that askpass.sh can tell which hop asks.
# Usage: hop.sh NUMBER SSH ARGUMENT...
export BERTH_HOP="$1 $$"
shift
# Under ControlPersist, ssh would throw away what a jump host says.
exec "$@" 2>>"${0%/*}/log"
