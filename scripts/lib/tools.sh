# shellcheck shell=bash
# Finds the programs that the checks need and, as root on Debian, installs those that are missing.

can_install() { [ "$(id -u)" = 0 ] && [ -f /etc/debian_version ]; }

# Usage: ensure_program PROGRAM PACKAGE...
ensure_program() {
  has "$1" && return
  can_install || return
  say "installing ${*:2}"
  apt-get update -qq >&2 || say "some package lists could not be updated"
  DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${@:2}" >/dev/null
}

engine_answers() { docker info >/dev/null 2>&1; }

# A killed daemon stays in the table, as a zombie, where process 1 reaps nothing.
is_running() { grep -qs "^[0-9]* ($1) [^Z]" /proc/[0-9]*/stat; }

start_engine() {
  local log=/var/log/berth-dockerd.log deadline=$((SECONDS + 180))
  if [ -d /run/systemd/system ]; then
    say "starting the Docker service"
    systemctl start docker || return
  elif ! is_running dockerd; then
    say "starting a Docker engine, which stays running; its log is $log"
    # After a kill, the ids in these files may belong to other processes, and the engine won't start.
    rm -f /var/run/docker.pid
    is_running containerd || rm -rf /var/run/docker/containerd
    # The host's firewall and forwarding stay as they are, so containers get no route out.
    setsid dockerd --iptables=false --ip6tables=false --ip-masq=false --ip-forward=false \
      >"$log" 2>&1 </dev/null &
  fi
  until engine_answers; do
    sleep 1
    if ! is_running dockerd || [ $SECONDS -ge $deadline ]; then
      say "the Docker engine did not start"
      tail -n 20 "$log" >&2
      return 1
    fi
  done
}

# Succeeds if the test cluster can run.
ensure_engine() {
  if ! engine_answers; then
    [ -z "${DOCKER_HOST:-}" ] || return
    can_install || return
    ensure_program dockerd docker.io || return
    ensure_program docker docker-cli || return
    engine_answers || start_engine || return
  fi
  # It makes the base image where none can be pulled. The testkit says so if it misses it.
  ensure_program mmdebstrap mmdebstrap debian-archive-keyring || true
}
