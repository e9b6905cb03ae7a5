# shellcheck shell=bash
# Writes the files of one ssh() call on the node, and prints the user's name and the new host key. It is safe to repeat.
# Arguments: the private folder; a folder that containers see too; the client's public key; then pairs of a path and
# its text. Exit code 69 means that the node lacks the program that it prints.
folder=$1 shells=$2 client_key=$3
shift 3
PATH=$PATH:/usr/sbin:/usr/local/sbin
umask 077

lacks() {
  echo "$1"
  exit 69
}

sshd=$(type -P sshd) || lacks sshd
type -P ssh-keygen >/dev/null || lacks ssh-keygen
[[ $folder != *[\"\\%$'\n']* ]] || { echo "sshd cannot take the path $folder. Set TMPDIR to a plainer one." >&2 && exit 1; }

mkdir -p "$folder" "$shells/bin" || exit
while (($#)); do
  printf %s "$2" >"$1" || exit
  shift 2
done
chmod +x "$shells/shell.sh" && ln -sf "$BASH" "$folder/bash" && echo "$sshd" >"$folder/sshd" || exit
# Editors choose a shell's options by its name.
for name in bash zsh fish tcsh csh; do ln -sf ../shell.sh "$shells/bin/$name" || exit; done
for file in {"${sshd%/*/*}",/usr}/{lib,libexec}{/openssh,/ssh,}/sftp-server; do
  [[ ! -x $file ]] || { ln -sf "$file" "$folder/sftp-server" && break; }
done

# sshd starts every command through the user's shell, whose start-up files may print or take seconds.
# With this HOME it finds none of them. session.sh puts the real one back.
echo "environment=\"HOME=$folder\",environment=\"BERTH_SSH=${folder##*/}\" $client_key" >"$folder/authorized"
cat >"$folder/sshd_config" <<END || exit
HostKey "$folder/host"
AuthorizedKeysFile "$folder/authorized"
AuthenticationMethods publickey
PasswordAuthentication no
PermitUserEnvironment yes
PermitUserRC no
StrictModes no
AllowAgentForwarding no
AllowTcpForwarding local
AllowStreamLocalForwarding local
AcceptEnv LANG LC_* COLORTERM
MaxSessions 100
PrintMotd no
PidFile none
LogLevel ERROR
Subsystem sftp berth-sftp
ForceCommand exec "\$HOME/bash" --norc "\$HOME/session.sh"
END
[[ -f $folder/host.pub ]] || ssh-keygen -q -t ecdsa -b 256 -N '' -C '' -f "$folder/host" >&2 || exit
"$sshd" -t -f "$folder/sshd_config" >&2 || { echo "$sshd -t failed." >&2 && exit 1; }
id -un && cat "$folder/host.pub"
