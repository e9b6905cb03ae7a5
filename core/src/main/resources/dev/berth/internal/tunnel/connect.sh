# shellcheck shell=bash
# Joins standard input and output to a TCP port. The first byte out says that it is connected.
# Arguments: the port, and the addresses to try.
for address in "${@:2}"; do
  { exec 3<>"/dev/tcp/$address/$1"; } 2>/dev/null && break
done || exit
echo
set +m
cat <&3 &
reader=$!
exec >/dev/null
cat >&3
# Bash cannot pass on a half-close, so the reply gets a while and then the connection ends.
sleep 30
kill "$reader"
