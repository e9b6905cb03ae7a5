#!/bin/bash
# Adds to the login node the accounts that a server has something to say to, and one whose password
# no other host takes.
set -eu
exec 9>/run/login-tests.lock
flock 9
[ ! -e /etc/login-accounts/ready ] || exit 0
mkdir -p /etc/login-accounts
cd /etc/login-accounts

useradd -m -p '*' -s /bin/bash --expiredate 2020-01-01 expired
useradd -m -s /bin/bash gatekeeper
echo 'gatekeeper:gate-password' | chpasswd

echo 'To log in, visit https://sso.invalid/approve' >banner
echo 'Enter the device code WXYZ-1234.' >device-code
cat >approved-keys <<'SCRIPT'
#!/bin/sh
for _ in $(seq 1000); do
  [ ! -e "/home/$1/approved" ] || exec cat /etc/ssh/testkit-key.pub
  sleep 0.1
done
SCRIPT
cat >has-device <<'SCRIPT'
#!/bin/sh
[ -e "/home/$PAM_USER/.device" ]
SCRIPT
chmod 755 approved-keys has-device
# sshd sends what PAM has said before a refusal in a round with no prompt.
sed -i '1i auth [success=ignore default=2] pam_exec.so quiet /etc/login-accounts/has-device\
auth optional pam_echo.so file=/etc/login-accounts/device-code\
auth requisite pam_deny.so' /etc/pam.d/sshd
touch ready
