#!/bin/bash
# Adds to the login node what the login tests need: a certificate authority, and a second factor
# with a menu for each account that has a ~/.oath. Other accounts log in as before.
set -eu
exec 9>/run/login-tests.lock
flock 9
[ ! -e /etc/login-tests/ready ] || exit 0
mkdir -p /etc/login-tests
cd /etc/login-tests

ssh-keygen -q -t ed25519 -N '' -f ca
certify() {
  local name=$1
  shift
  ssh-keygen -q -t "$name" -N '' -f "$name"
  ssh-keygen -q -s ca -I "$name" "$@" "$name.pub"
}
certify ed25519 -h -n certified
certify rsa -h -n certified
certify ecdsa -h -n certified -V 20200101:20200102

printf 'Two-factor login\n\n 1. Push to phone\n 2. Call\n' >menu
echo 'Authorised use only.' >banner
cat >push <<'SCRIPT'
#!/bin/sh
[ -e "/home/$PAM_USER/.oath" ] && echo push >>"/home/$PAM_USER/pushes"
SCRIPT
cat >no-sftp <<'SCRIPT'
#!/bin/sh
case $SSH_ORIGINAL_COMMAND in *sftp*) exit 1 ;; esac
exec sh -c "$SSH_ORIGINAL_COMMAND"
SCRIPT
chmod 755 push no-sftp
# shellcheck disable=SC2016 # PAM expands it
sed -i '1i auth [success=ignore default=2] pam_exec.so quiet /etc/login-tests/push\
auth optional pam_echo.so file=/etc/login-tests/menu\
auth [success=done default=die] pam_oath.so usersfile=${HOME}/.oath window=20 digits=6' /etc/pam.d/sshd
touch ready
