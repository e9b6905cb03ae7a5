#!/bin/bash
# Installs the software of every host. The Debian suite picks the schedulers' versions.
set -eu
suite=$1
export DEBIAN_FRONTEND=noninteractive

add() { apt-get install -y --no-install-recommends "$@"; }

packages=(
  slurm-wlm slurmdbd munge mariadb-server
  openssh-server openssh-client libpam-oath tcsh zsh fish
  python3-venv python3-virtualenv python3-pip python-is-python3 lmod
  python3-ipykernel jupyter-core jupyter-server
  squashfs-tools squashfuse fuse3 uidmap docker-registry
  procps iproute2 curl git rsync netcat-openbsd
)
case $suite in
  trixie) packages+=(condor jupyterlab) ;;
  sid) packages+=(condor apptainer) ;;
esac

echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/fast
echo 'Acquire::Retries "3"; Acquire::Check-Valid-Until "false";' >/etc/apt/apt.conf.d/90berth
apt-get update
add "${packages[@]}"

# Apptainer is packaged in sid alone, and that build also runs on trixie.
if [ "$suite" = trixie ]; then
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' | grep -v security | head -1)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" \
    >/etc/apt/sources.list.d/sid.list
  apt-get update
  add -t trixie apptainer/sid
  rm /etc/apt/sources.list.d/sid.list
fi
apt-get clean
rm -rf /var/lib/apt/lists/*
