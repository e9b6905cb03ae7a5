# shellcheck shell=bash
# Joins standard input and output to a new sshd of server.sh, and first prints a newline to say that it is connected.
# It runs beside the job, and is in the folder that install.sh made.
folder=${0%/*}
[[ -p $folder/orders ]] && ends=$(mktemp -d "$folder/connection.XXXXXX") && mkfifo "$ends/in" "$ends/out" || exit
# A FIFO that is opened for both directions does not wait for the other side, which may be gone.
exec 3<>"$ends/out"
echo "${ends##*/}" 1<>"$folder/orders"
read -r -t 30 -u 3 _ || { rm -rf "$ends" && exit 1; }
exec 4<"$ends/out" 3<&- 5>"$ends/in" 6<&0
echo
cat <&6 >&5 2>/dev/null 4<&- &
exec cat <&4 5>&- 6<&-
