# shellcheck shell=bash
# An SSH server on standard input and output that only forwards. It listens on no port.
# Arguments: the action, a private folder, and for "prepare" the client's public key.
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
