#!/bin/bash
# Prints the user's job factories, and then jobs.
# Arguments: a constraint; a count; that many submission folders; the columns.
constraint=$1 folders=("${@:3:$2}") columns=("${@:3+$2}")

# A job moves from its factory to the queue, so in this order it cannot slip between the two.
for folder in "${folders[@]}"; do
  if [ -e "$folder/factory" ]; then
    condor_q -factory -constraint "$constraint" -long || exit
    break
  fi
done
echo '~jobs~'
condor_q -constraint "$constraint" "${columns[@]}"
