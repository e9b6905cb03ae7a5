#!/bin/bash
# Prints the event log of each submission folder given, without its tables, and a NUL after each.
for folder; do
  if [ -e "$folder/events.log" ]; then
    grep -avE '^[[:space:]].*(  -  (Run|Total) |  +: )' "$folder/events.log"
    [ $? -lt 2 ] || exit
  fi
  printf '\0'
done
