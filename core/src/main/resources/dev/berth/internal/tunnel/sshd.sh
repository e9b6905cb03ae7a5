# shellcheck shell=bash
# Runs an sshd on standard input and output, which only forwards ports and listens on none. BridgedPorts.java runs it
# in the allocation. "prepare FOLDER CLIENT_KEY" makes the keys in that private folder, and prints the user's name and
# the host key. "serve FOLDER" then starts the server.
sshd=$(PATH=$PATH:/usr/sbin:/usr/local/sbin command -v sshd) || exit
case $1 in
  prepare)
    umask 077
    [[ -d $2 ]] || mkdir "$2" || exit
    echo "$3" >"$2/authorized"
    [[ -f $2/host.pub ]] || ssh-keygen -q -t ecdsa -b 256 -N '' -f "$2/host" >&2 || exit
    id -un && cat "$2/host.pub"
    ;;
  serve)
    exec "$sshd" -i -e -f /dev/null -h "$2/host" -o "AuthorizedKeysFile \"$2/authorized\"" \
      -o StrictModes=no -o PasswordAuthentication=no -o PidFile=none -o MaxSessions=0 \
      -o AllowTcpForwarding=local -o LogLevel=FATAL
    ;;
esac
