# shellcheck shell=bash
# Joins standard input and output to a TCP port of the node, and first prints a newline to say that it is connected.
# BridgedPorts.java runs it for each connection where sshd.sh does not work. Arguments: the port, then addresses to try.
for address in "${@:2}"; do
  { exec 3<>"/dev/tcp/$address/$1"; } 2>/dev/null && break
done || exit
echo
set +m
cat <&3 &
reader=$!
exec >/dev/null
cat >&3
# Bash cannot half-close a socket, so the server gets 30 seconds to reply before the connection is closed.
sleep 30
kill "$reader"
