# shellcheck shell=bash
# Arguments: WORK_DIR CHECK FILE...
# Takes the files that are missing from the tar archive on standard input, and then runs CHECK.
# Exits with 2 if files are missing and there is no archive.
work=$1 check=$2
shift 2
umask 077
incoming=
for file; do
  [[ ! -e $work/$file ]] || continue
  if [[ -z $incoming ]]; then
    [[ -s /dev/stdin ]] || exit 2
    mkdir -p -- "$work/envs/.scripts" || exit 1
    incoming=$(mktemp -d "$work/envs/.scripts/incoming.XXXXXX") || exit 1
    trap 'rm -rf -- "$incoming"' EXIT
    (cd -- "$incoming" && tar -xmpof -) || exit 1
  fi
  mkdir -p -- "$work/${file%/*}" && mv -f -- "$incoming/$file" "$work/$file" || exit 1
done
(eval "$check")
