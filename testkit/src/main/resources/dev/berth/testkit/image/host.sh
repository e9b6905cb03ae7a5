#!/bin/bash
# Starts and disturbs the daemons of one host of the test cluster. It runs as root in a container.
set -eu
accounts=plain,noisy,zsh,fish,twofactor,typed
# Slurm and HTCondor close every possible descriptor before each job.
ulimit -n 16384 2>/dev/null || true

await() {
  local deadline=$((SECONDS + 180))
  until "$@" >/dev/null 2>&1; do
    if [ $SECONDS -ge $deadline ]; then
      echo "$HOSTNAME gave up waiting for: $*" >&2
      tail -n 15 /var/log/daemons.log /var/log/slurm/*.log /var/log/condor/MasterLog >&2
      exit 1
    fi
    sleep 0.25
  done
}

# A daemon that kept the caller's streams would keep the caller waiting.
daemon() { setsid "$@" >>/var/log/daemons.log 2>&1 </dev/null & }

has_condor() { command -v condor_master >/dev/null; }
is_gone() { ! pgrep -x "$1"; }
listens() { [ -n "$(ss -Hltn "sport = :$1")" ]; }
controller_answers() { scontrol ping | grep -q UP; }
slurm_has_node() { sinfo -h -n "$1" -p main -o %t | grep -qxE 'idle|mix|alloc'; }
condor_has_node() { condor_status -af Machine | grep -q "^$1"; }
slurm_is_empty() { [ -z "$(squeue -h)" ]; }
controller_knows() { scontrol show assoc_mgr flags=assoc users="$1" | grep -q "UserName=$1("; }

# Process 1 reaps orphans, and outlives `crash`.
idle() {
  trap exit TERM
  while :; do
    sleep infinity &
    wait || true
  done
}

start_controller() {
  install -d -o mysql /run/mysqld
  daemon mariadbd --user=mysql
  await mariadb-admin ping
  mariadb -e "create database slurm_acct_db; create user slurm@localhost identified by 'lab';
    grant all on slurm_acct_db.* to slurm@localhost"
  daemon slurmdbd
  await sacctmgr -n list cluster
  sacctmgr -Qi add cluster lab
  sacctmgr -Qi add account def-lab
  sacctmgr -Qi add user $accounts account=def-lab
  daemon slurmctld
  await controller_answers
}

start_worker() {
  # Slurm needs only the files in order to count and assign GPUs.
  local gpu
  for gpu in /dev/nvidia0 /dev/nvidia1; do [ -e $gpu ] || mknod -m 666 $gpu c 1 3; done
  [ ! -e /dev/fuse ] || chmod 666 /dev/fuse
  daemon slurmd
}

start_condor() {
  has_condor || return 0
  install -d -o condor /run/condor /var/lock/condor
  echo "DAEMON_LIST = MASTER $*" >/etc/condor/config.d/90-role
  daemon condor_master
}

start_sshd() {
  daemon /usr/sbin/sshd -D -e
  await listens 22
}

boot() {
  install -d -o munge /run/munge
  install -d -o slurm /run/slurm /run/slurmctld /run/slurmdbd /var/spool/slurmctld /var/log/slurm
  install -d /var/spool/slurmd /run/testkit
  local account
  for account in ${accounts//,/ }; do install -d -o "$account" "/scratch/$account"; done
  runuser -u munge -- munged --force
  case $HOSTNAME in
    login) start_condor COLLECTOR NEGOTIATOR SCHEDD && start_controller ;;
    submit2) start_condor SCHEDD ;;
    *) start_condor STARTD && start_worker ;;
  esac
  start_sshd
  if [[ $HOSTNAME != gpu* ]] && has_condor; then await condor_q; fi
}

await_nodes() {
  local node
  for node; do
    await slurm_has_node "$node"
    if has_condor; then await condor_has_node "$node"; fi
  done
}

new_user() {
  local n
  for n in $(seq 999); do
    [ ! -d "/home/user$n" ] || continue
    mkdir "/home/user$n" 2>/dev/null || continue
    cp -rT /etc/skel "/home/user$n"
    chown -R "user$n:" "/home/user$n"
    # With Slurm 22.05, a user who is added beside another may be refused its account.
    flock /run/testkit-accounts.lock sacctmgr -Qi add user "user$n" account=def-lab >&2
    await controller_knows "user$n"
    echo "user$n"
    return
  done
  echo "All 999 spare accounts are taken. Start a new cluster." >&2
  exit 1
}

# Prints the port of a server with the settings $3, among the ports $1 to $2.
extra_sshd() {
  local port file config
  config=$(printf '%s\nMatch all\nInclude /etc/ssh/sshd_config' "$3")
  exec 9>/run/testkit/sshd.lock
  flock 9
  for port in $(seq "$1" "$2"); do
    file=/run/testkit/sshd-$port.conf
    [ ! -e "$file" ] || [ "$(<"$file")" = "$config" ] || continue
    if ! listens "$port"; then
      echo "$config" >"$file.new"
      /usr/sbin/sshd -t -f "$file.new"
      mv "$file.new" "$file"
      daemon /usr/sbin/sshd -D -e -f "$file" -p "$port" -o PidFile=none 9>&-
      await listens "$port"
    fi
    echo "$port"
    return
  done
  echo "Every spare port has a server with other settings. Start a new cluster." >&2
  exit 1
}

# Newer OpenSSH serves each login from a program of another name.
signal() { pkill "-$1" -x "$2|$2-session|$2-auth" || true; }

restart() {
  local old
  old=$(pgrep -ox "$1" || true)
  case $1 in
    slurm*) signal CONT "$1" && signal TERM "$1" ;;
    # A shadow that outlives its schedd would fight the new one's for the job.
    condor_schedd) signal STOP "$1" && signal KILL condor_shadow && signal KILL "$1" ;;
    *) signal KILL "$1" ;;
  esac
  [ -z "$old" ] || await test ! -d "/proc/$old"
  case $1 in
    sshd) await is_gone sshd && start_sshd ;;
    slurmctld) daemon slurmctld && await controller_answers ;;
    slurmdbd) daemon slurmdbd && await sacctmgr -n list cluster ;;
    condor_schedd) await condor_q ;;
  esac
}

accounting() {
  cmp -s "/etc/slurm/$1-accounting.conf" /etc/slurm/slurm.conf && return
  cp "/etc/slurm/$1-accounting.conf" /etc/slurm/slurm.conf
  restart slurmctld
}

empty_queues() {
  squeue -ho %F | sort -u | xargs -r scancel --quiet
  if has_condor; then condor_rm -all >/dev/null 2>&1 || true; fi
  await slurm_is_empty
}

# Ends every process of this container but process 1, as a loss of power would.
crash() { kill -KILL -1; }

"$@"
