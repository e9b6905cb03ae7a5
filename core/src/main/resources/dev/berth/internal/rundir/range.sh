# shellcheck shell=bash
# Prints "SIZE FROM COUNT\n" and then, if there are any, COUNT bytes and "\n". A missing file is empty.
# Arguments: the file, the offset (negative: that many before the end), and the most to print.
. ./refresh.sh # included

berth_range() {
  local LC_ALL=C size=0 from=$2 count text
  # A short text needs no process. The file is opened even if it seems empty, which NFS may remember.
  if ! berth_is_file "$1"; then
    :
  elif IFS= read -r -d '' -n 4096 text <"$1"; then
    size=$(wc -c <"$1") || return
    size=$((size))
    unset text
  else
    size=${#text}
  fi
  ((from >= 0)) || from=$((size + from > 0 ? size + from : 0))
  count=$((size - from < $3 ? size - from : $3))
  ((count > 0)) || count=0
  echo "$size $from $count"
  if ((count == 0)); then
    return 0
  elif [[ ${text+read} ]]; then
    printf '%s\n' "${text:from:count}"
  else
    tail -c "+$((from + 1))" "$1" 2>/dev/null | head -c "$count" && echo
  fi
}
