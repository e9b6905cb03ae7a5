#!/bin/sh
# SSH_ASKPASS: leaves ssh's question in this folder and reads the answer from a FIFO, so that a
# secret is never in a file or on a command line.
[ "${SSH_ASKPASS_PROMPT-}" != none ] || exit 0
cd "${0%/*}" || exit 1
mkfifo "answer.$$" || exit 1
printf '%s\n%s\n%s\n%s' "answer.$$" "$PPID" "${BERTH_HOP-}" "$1" >"question.$$"
mv "question.$$" question
IFS= read -r answer <"answer.$$" || exit 1
printf '%s\n' "$answer"
