#!/bin/bash
# Runs an ssh master until standard input ends, which it does however the JVM dies, then removes
# the folder. Prints ssh's exit code if ssh ends first.
# Usage: master.sh FOLDER SSH ARGUMENT...
folder=$1
shift

# A process group of its own keeps Ctrl-C away from ssh, so that shutdown hooks still have a link.
set -m
{
  "$@" </dev/null >/dev/null 2>>"$folder/log"
  echo "$?"
} &
group=$!
set +m
trap '' INT HUP

read -r _
# A master that has gone into the background by ControlPersist is the user's, and stays.
[ -z "$(jobs -pr)" ] || kill -- "-$group"
rm -rf -- "$folder"
