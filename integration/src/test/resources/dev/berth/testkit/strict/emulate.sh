#!/bin/bash
# Runs in the container. With no argument it runs the guest; otherwise it calls a function below.
set -eu
cd /opt/strict

# The guest is emulated in software, forgets what it writes, and reaches nothing outside itself.
# It has one processor, since on a busy machine two spend their time waiting for each other.
emulate() {
  tar -cf /run/guest.tar guest.sh
  local start='/bin/mount -o remount,rw /; /bin/tar -xf /dev/vdb -C /opt/strict; exec /bin/bash /opt/strict/guest.sh boot'
  local faster='mitigations=off init_on_alloc=0 norandmaps audit=0 apparmor=0'
  exec qemu-system-x86_64 -accel tcg -smp 1 -m 4G -nodefaults -display none -serial stdio -no-reboot \
    -kernel /boot/vmlinuz-* -initrd /boot/initrd.img-* \
    -append "root=/dev/vda console=ttyS0 quiet panic=-1 $faster no_timer_check init=/bin/bash -- -c \"$start\"" \
    -drive file=disk,format=raw,if=virtio,snapshot=on \
    -drive file=/run/guest.tar,format=raw,if=virtio,readonly=on -device virtio-rng-pci \
    -nic user,model=virtio,restrict=on,hostfwd=tcp::22-10.0.2.21:22,hostfwd=tcp:127.0.0.1:2222-10.0.2.20:22
}

# Calls a function of guest.sh, as root on the file server.
guest() {
  exec ssh -p 2222 -i /etc/ssh/testkit-key -o LogLevel=ERROR -o StrictHostKeyChecking=accept-new -o ConnectTimeout=60 \
    -o ControlMaster=auto -o ControlPath=/run/guest.ssh -o ControlPersist=yes \
    127.0.0.1 "exec bash /opt/strict/guest.sh $(printf '%q ' "$@")"
}

"${@:-emulate}"
