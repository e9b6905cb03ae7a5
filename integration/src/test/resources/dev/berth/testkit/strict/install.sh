#!/bin/bash
# Adds a kernel and NFS to the test cluster's image, makes a disk of it, and adds the emulator.
set -eu
export DEBIAN_FRONTEND=noninteractive

add() { apt-get install -y --no-install-recommends "$@" && apt-get clean; }

apt-get update
add linux-image-cloud-amd64 kmod nfs-kernel-server e2fsprogs

mkdir /guest
tar -c --one-file-system --exclude=./guest --exclude=./boot --exclude=./usr/share/doc \
  --exclude=./var/lib/apt -C / . | tar -x -C /guest
mkfs.ext4 -q -O ^has_journal -d /guest /opt/strict/disk "$(($(du -sm /guest | cut -f1) + 600))M"
rm -rf /guest

add qemu-system-x86
rm -rf /var/lib/apt/lists/*
