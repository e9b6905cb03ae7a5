# shellcheck shell=bash
# Runs an sshd on standard input and output, which listens on no port. BridgeSshd.java runs it in the allocation.
# "prepare FOLDER CLIENT_KEY" makes the keys in that private folder, and prints the user's name and the host key.
# "serve FOLDER COMMANDS" then starts the server, which forwards ports and runs that many commands at once.
sshd=$(PATH=$PATH:/usr/sbin:/usr/local/sbin command -v sshd) || exit
case $1 in
  prepare)
    umask 077
    [[ -d $2 ]] || mkdir "$2" || exit
    # With this HOME, the user's shell finds no start-up files to read before a command.
    echo "environment=\"HOME=$2\" $3" >"$2/authorized"
    [[ -f $2/host.pub ]] || ssh-keygen -q -t ecdsa -b 256 -N '' -f "$2/host" >&2 || exit
    id -un && cat "$2/host.pub"
    ;;
  serve)
    exec "$sshd" -i -e -f /dev/null -h "$2/host" -o "AuthorizedKeysFile \"$2/authorized\"" \
      -o StrictModes=no -o PasswordAuthentication=no -o PidFile=none -o MaxSessions="$3" \
      -o PermitUserEnvironment=yes -o PermitUserRC=no -o AllowTcpForwarding=local -o LogLevel=FATAL
    ;;
esac
