# shellcheck shell=bash
# Prints "file" or "folder" on a line, an archive, and a trailer.
# Arguments: the path, and optionally a size in KiB. With that, the size of the path comes first,
# on a line of its own, and nothing follows if it is greater.

[[ -e $1 ]] || fail "No such file or folder."
[[ -r $1 ]] || fail "Permission denied."
if [[ -d $1 ]]; then
  cd "$1" || exit
  kind=folder members=(.)
elif [[ -f $1 ]]; then
  cd "${1%/*}/" || exit
  kind=file members=(-h "./${1##*/}")
else
  fail "It is neither a regular file nor a folder."
fi

if (($# > 1)); then
  read -r size _ < <({ du -skH --apparent-size "$1" || du -skHA "$1"; } 2>/dev/null)
  echo "${size:-0}"
  ((${size:-$2 + 1} <= $2)) || exit 0
fi

if [[ $(tar --version) == *GNU* ]]; then
  format=(--format=gnu --no-unquote)
else
  format=(--format=gnutar)
fi
echo "$kind"
# Tar refuses to write to a terminal, and behind a scheduler's bridge the output can be one.
set -o pipefail
{ said=$({ tar -cf - -b 128 "${format[@]}" "${members[@]}" | cat >&3; } 2>&1); } 3>&1
status=$?
# A tar that failed may have written no end, and the trailer would be taken for a cut archive.
((status == 0)) || head -c 1024 /dev/zero
# GNU tar exits 1 for a log that grows while it is read, and also for a file that it had to pad.
[[ $status == 1 && $said == *'changed as we read'* && $said != *shrank* ]] && status=0
printf '%s\nberth-exit %s\n' "${said:0:2000}" "$status"
