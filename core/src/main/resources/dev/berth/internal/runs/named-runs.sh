# shellcheck shell=bash disable=SC2154
# Prints the ids that the live runs name: in "after", or in a path to another run's files.
echo "$words" | grep -xE "$run_id"
(($? < 2))
