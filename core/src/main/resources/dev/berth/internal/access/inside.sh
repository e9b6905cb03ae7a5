# shellcheck shell=sh
# Runs $BERTH_SSH_COMMAND in the environment, or a shell if that is empty. A container may have no tool but sh.
. ./keep.sh # included

berth_line=$BERTH_SSH_COMMAND
unset BERTH_SSH_COMMAND
berth_bash=$(command -v bash) || berth_bash=/bin/sh

if [ -n "${BERTH_SSH_SHELL-}" ]; then
  [ -x "$BERTH_SSH_SHELL" ] || BERTH_SSH_SHELL=$berth_bash
  # An editor starts $SHELL for its terminals and to read the user's variables.
  SHELL=${0%/*}/bin/${BERTH_SSH_SHELL##*/}
  [ -x "$SHELL" ] || SHELL=$BERTH_SSH_SHELL
  export SHELL
  [ -n "$berth_line" ] || [ ! -t 0 ] || exec "$SHELL" -l
  # This reaches a terminal whose bash is started by its own path.
  berth_keep sh
  # shellcheck disable=SC2016
  export PROMPT_COMMAND='eval "${berth_restore-}"; unset berth_restore; export -n PROMPT_COMMAND'
fi

# Programs that drive ssh write for sh or bash, whatever the user's shell is.
[ -n "$berth_line" ] || exec "$berth_bash"
exec "$berth_bash" -c "$berth_line"
