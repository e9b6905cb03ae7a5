#!/bin/bash
# Runs once, while the image is built: settings that depend on the version, and the accounts.
set -eu

configure_slurm() {
  chown slurm: /etc/slurm/slurmdbd.conf
  chmod 600 /etc/slurm/slurmdbd.conf
  if [[ $(sinfo --version) == *" 22."* ]]; then
    echo 'SlurmctldParameters=preempt_send_user_signal' >>/etc/slurm/slurm.conf
  else
    echo 'PreemptParameters=send_user_signal' >>/etc/slurm/slurm.conf
    echo 'CgroupPlugin=disabled' >/etc/slurm/cgroup.conf
  fi
  cp /etc/slurm/slurm.conf /etc/slurm/with-accounting.conf
  grep -v '^AccountingStorage' /etc/slurm/slurm.conf >/etc/slurm/without-accounting.conf
  printf '[mysqld]\ninnodb_flush_log_at_trx_commit=0\ninnodb_use_native_aio=0\n' >/etc/mysql/conf.d/testkit.cnf
}

add_accounts() {
  useradd -m -p '*' -s /bin/bash plain
  useradd -m -p '*' -s /bin/tcsh noisy
  useradd -m -p '*' -s /bin/zsh zsh
  useradd -m -p '*' -s /usr/bin/fish fish
  useradd -m -p '*' -s /bin/bash twofactor
  useradd -m -s /bin/bash typed
  echo 'typed:lab-password' | chpasswd
  echo 'echo "Welcome to Lab3. Quota used: 42 of 100 GB"' | tee /home/noisy/.cshrc >>/home/noisy/.profile
  echo 'setenv SQUEUE_PARTITION urgent' >>/home/noisy/.cshrc
  install -o zsh -g zsh -m 644 /dev/null /home/zsh/.zshrc

  # Every host knows these from the start, so that handing one out touches the login node alone.
  local n
  for n in $(seq 999); do
    echo "user$n:*:$((20000 + n)):100::/home/user$n:/bin/bash"
  done >>/etc/passwd
}

configure_sshd() {
  ssh-keygen -q -t ed25519 -N '' -C testkit -f /etc/ssh/testkit-key
  (umask 077 && echo 'HOTP/T30/6 twofactor - 3132333435363738393031323334353637383930' >/etc/users.oath)
  sed -i '1i auth [success=1 default=ignore] pam_succeed_if.so quiet user != twofactor\
auth [success=done default=die] pam_oath.so usersfile=/etc/users.oath window=20 digits=6' /etc/pam.d/sshd
  sed -i '/pam_motd/d' /etc/pam.d/sshd
  mkdir -p /run/sshd
  {
    # Tests log in many at a time, and fail to on purpose.
    echo 'MaxStartups 200'
    if /usr/sbin/sshd -T -o PerSourcePenalties=no >/dev/null 2>&1; then echo 'PerSourcePenalties no'; fi
    cat <<'CONF'
AuthorizedKeysFile /etc/ssh/testkit-key.pub .ssh/authorized_keys
KbdInteractiveAuthentication yes
Match User twofactor
  AuthenticationMethods publickey,keyboard-interactive
Match User typed
  PubkeyAuthentication no
CONF
  } >/etc/ssh/sshd_config.d/testkit.conf
}

# Lmod starts Lua to extend a path: four times at a login, and through BASH_ENV once in every bash.
# The results never change, so they are worked out here. Lmod's profile then skips that part.
speed_up_lmod() {
  local settings
  settings=$(bash -lc 'for name in MODULEPATH_ROOT LMOD_sys MODULEPATH MANPATH BASH_ENV; do
    echo "export $name=\${$name:-${!name}}"
  done')
  echo "$settings" >/etc/profile.d/00-lmod-paths.sh
  # shellcheck disable=SC2016 # each bash expands it
  sed -i --follow-symlinks 's|^export FPATH=.*addto.* \(/[^ ]*\))$|export FPATH=${FPATH:-\1}|' \
    /usr/share/lmod/lmod/init/bash
}

speed_up_lmod
configure_slurm
add_accounts
configure_sshd
install -d -m 1777 /scratch
