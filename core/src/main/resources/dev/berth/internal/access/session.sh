# shellcheck shell=bash disable=SC2154
# Starts every session of the sshd that server.sh runs. sshd has cleared the job's variables, so this sets them again.
berth_folder=${0%/*}
# shellcheck source=/dev/null
. "$berth_folder/variables" 2>/dev/null
cd -- "$berth_directory" || exit
# A new session is use of the allocation, however soon it ends.
echo 2>/dev/null >"${berth_folder%/*}/active"
# sshd has made a session for this, by whose id use.sh knows its processes.
if read -r berth_stat 2>/dev/null <"/proc/$$/stat"; then
  read -r _ _ _ berth_session _ <<<"${berth_stat##*) }"
  true 2>/dev/null >"$berth_folder/session-$berth_session"
fi
# Below level 2, a "bash -c" under sshd reads ~/.bashrc.
export SHLVL=3 BERTH_SSH_SHELL=$SHELL BERTH_SSH_COMMAND=${SSH_ORIGINAL_COMMAND-}
unset SSH_ORIGINAL_COMMAND

# use.sh reads from /proc how much these have copied. They are no children of the command, which may wait for all of those.
[[ -t 1 ]] || exec > >(berth_copier=yes tee <&0 &)
[[ -t 2 ]] || exec 2> >(berth_copier=yes tee <&0 >&2 &)

case $BERTH_SSH_COMMAND in
  berth-sftp)
    [[ -x $berth_folder/sftp-server ]] || { echo "berth: there is no sftp-server on $HOSTNAME." >&2 && exit 127; }
    exec "$berth_folder/sftp-server"
    ;;
  # Few images have these programs, and so all transfers see the same files.
  'rsync --server '* | 'scp -'*) berth_is_container= ;;
esac
[[ -z $berth_is_container ]] || exec "$BASH" "$berth_folder/enter.sh"
exec /bin/sh "$berth_shells/inside.sh"
