#!/bin/bash
# Runs as root in the guest. The guest itself is the file server. Each host of the cluster is a set of
# namespaces in it, with an address and an NFS client, and so an NFS cache, of its own.
set -eu
export PATH=/usr/sbin:/usr/bin
hosts=(login gpu01 gpu02)

testkit() { bash /opt/testkit/host.sh "$@"; }

# Runs a program on a host.
on() { nsenter --target "$(<"/run/$1.pid")" --uts --mount --net "${@:2}"; }

# Runs a bash line as a user on the file server, where it leaves the hosts' caches as they are.
as() { setpriv --reuid "$1" --regid users --clear-groups --reset-env bash -c "$2"; }

# On the file server, the home is there before any host can have missed it.
new_user() { testkit new_user; }

start_system() {
  umask 022
  mkdir -p /dev/pts /dev/shm /run/sshd
  mount -t devpts none /dev/pts
  mount -t cgroup2 none /sys/fs/cgroup
  mkdir /sys/fs/cgroup/system.slice
  echo '+cpuset +cpu +memory +pids' | tee /sys/fs/cgroup/{,system.slice/}cgroup.subtree_control >/dev/null
  ln -sfn /proc/self/fd /dev/fd
  # Lmod would add seconds to the start of each job.
  rm -f /etc/profile.d/lmod.sh
  local gpu
  for gpu in 0 1; do mknod -m 666 /dev/nvidia$gpu c 195 $gpu; done
  modprobe -a virtio_net bridge veth nfsd nfsv4
}

start_network() {
  hostname files
  printf '127.0.0.1 localhost\n10.0.2.20 files\n10.0.2.21 login\n10.0.2.22 gpu01\n10.0.2.23 gpu02\n' >/etc/hosts
  sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
  local card=(/sys/class/net/e*)
  ip -batch - <<END
link set lo up
link add switch address 52:54:00:00:00:20 up type bridge
link set ${card[0]##*/} master switch up
address add 10.0.2.20/24 dev switch
END
}

start_file_server() {
  # With a delegation a client's cache is never out of date, and many sites' servers give none.
  echo 0 >/proc/sys/fs/leases-enable
  mount -t nfsd none /proc/fs/nfsd
  exportfs -o rw,async,no_root_squash,no_subtree_check,fsid=0 10.0.2.0/24:/home
  rpc.mountd --no-nfs-version 3
  rpc.nfsd --no-nfs-version 3 --grace-time 10 8
}

configure_schedulers() {
  # HTCondor's daemons, and a scheduling pass each second, take too much of an emulated processor.
  rm -f /usr/sbin/condor_master
  sed -i -E -e 's/sched_interval=1,bf_interval=1,/sched_interval=5,bf_interval=20,/' \
    -e '/^(ProctrackType|TaskPlugin|JobAcctGather.*)=/d' /etc/slurm/slurm.conf
  cat >>/etc/slurm/slurm.conf <<'END'
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
JobAcctGatherType=jobacct_gather/cgroup
JobContainerType=job_container/tmpfs
PrologFlags=Contain
MessageTimeout=60
BatchStartTimeout=120
END
  printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes Constrain{RAMSpace,SwapSpace,Devices}=yes >/etc/slurm/cgroup.conf
  printf '%s\n' AutoBasePath=true BasePath=/var/spool/private >/etc/slurm/job_container.conf
}

# Arguments: the host's name, and the last number of its address.
add_host() {
  ip netns add "$1"
  ip link add "$1" master switch up type veth peer name eth0 netns "$1"
  printf '%s\n' 'link set lo up' 'link set eth0 up' "address add 10.0.2.$2/24 dev eth0" \
    'route add default via 10.0.2.2' | ip -netns "$1" -batch -
  mkdir "/sys/fs/cgroup/system.slice/$1"
  nsenter --net="/run/netns/$1" unshare --uts --mount bash "$0" start_host "$1"
}

start_host() {
  hostname "$1"
  echo $$ >"/sys/fs/cgroup/system.slice/$1/cgroup.procs"
  # It keeps the namespaces for `on`.
  sleep infinity &
  echo $! >"/run/$1.pid"
  mount --make-rshared /
  local folder
  for folder in /run /tmp /dev/shm /scratch /var/spool /var/log/slurm; do mount --mkdir -t tmpfs none $folder; done
  chmod 755 /run /var/spool /var/log/slurm
  mkdir /run/sshd
  mount -t nfs4 files:/ /home
  testkit boot
}

boot() {
  start_system
  start_network
  start_file_server
  configure_schedulers
  local n
  for n in "${!hosts[@]}"; do add_host "${hosts[n]}" $((21 + n)); done
  install -d -o munge /run/munge
  runuser -u munge -- munged --force
  testkit await_nodes "${hosts[@]:1}"
  /usr/sbin/sshd -o UsePAM=no -o MaxSessions=100
  echo "The guest is ready."
  exec bash /opt/testkit/host.sh idle
}

"$@"
