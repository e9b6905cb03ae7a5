# shellcheck shell=bash disable=SC2154
# Starts every session of the sshd that server.sh runs. sshd has cleared the job's variables, so this sets them again.
berth_folder=${0%/*}
# shellcheck source=/dev/null
. "$berth_folder/variables" 2>/dev/null
cd -- "$berth_directory" || exit
# A new session is use of the allocation, however soon it ends.
echo 2>/dev/null >"${berth_folder%/*}/active"
# Below level 2, a "bash -c" under sshd reads ~/.bashrc.
export SHLVL=3 BERTH_SSH_SHELL=$SHELL BERTH_SSH_COMMAND=${SSH_ORIGINAL_COMMAND-}
unset SSH_ORIGINAL_COMMAND

# use.sh reads from /proc how much this has copied. It is no child of the command, which may wait for all of those.
[[ -t 1 ]] || exec > >(berth_copier=yes tee <&0 &)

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
