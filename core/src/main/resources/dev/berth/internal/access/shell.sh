#!/bin/sh
# shellcheck disable=SC2016,SC2154
# Stands in as $SHELL. It runs the user's shell with its start-up files, and then puts back what they have reset.
# The files bashrc, .zshenv and .cshrc beside it do that for an interactive shell.
. ./keep.sh # included

berth_shells=${0%/*/*} berth_kind=${0##*/} berth_shell=${BERTH_SSH_SHELL:-/bin/sh}
case ${PROMPT_COMMAND-} in *berth_restore*) unset PROMPT_COMMAND ;; esac
case $berth_kind in
  *csh) berth_keep csh && berth_eval='eval $berth_restore:q' ;;
  fish) berth_keep fish && berth_eval='eval $berth_restore' ;;
  *) berth_keep sh && berth_eval='eval "$berth_restore"' ;;
esac

# Tells whether the arguments ask for nothing but an interactive shell, and notes which start-up files they ask for.
berth_is_interactive() {
  export berth_login='' berth_rcfile=''
  [ -t 0 ] || return
  while [ $# != 0 ]; do
    case $1 in
      -l | --login | -il | -li) berth_login=yes ;;
      --init-file | --rcfile) berth_rcfile=${2-} && [ $# != 1 ] && shift ;;
      -i) ;;
      *) return 1 ;;
    esac
    shift
  done
}

[ "$berth_kind" != fish ] || exec "$berth_shell" --init-command "$berth_eval" "$@"
if berth_is_interactive "$@"; then
  case $berth_kind in
    bash) exec "$berth_shell" --rcfile "$berth_shells/bashrc" -i ;;
    zsh) export berth_home="${ZDOTDIR-}" && ZDOTDIR=$berth_shells exec "$berth_shell" "$@" ;;
    *csh) export berth_home="$HOME" && HOME=$berth_shells exec "$berth_shell" -i ;;
  esac
fi

# The line that follows -c, or an option such as -ilc, runs after the start-up files.
berth_next=option
for berth_word; do
  shift
  case $berth_next:$berth_word in
    option:--*) ;;
    option:-*c*) berth_next=line ;;
    option:-* | line:-*) ;;
    line:*) berth_word="$berth_eval; $berth_word" berth_next=rest ;;
    *) berth_next=rest ;;
  esac
  set -- "$@" "$berth_word"
done
exec "$berth_shell" "$@"
