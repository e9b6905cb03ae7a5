# Leads zsh back to the user's start-up files, and puts back the job's variables before the first prompt. See shell.sh.
if [[ -n $berth_home ]]; then ZDOTDIR=$berth_home; else unset ZDOTDIR; fi
unset berth_home
[[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || source "${ZDOTDIR:-$HOME}/.zshenv"
berth_restore_once() {
  eval "$berth_restore"
  precmd_functions=(${precmd_functions:#berth_restore_once})
}
precmd_functions+=(berth_restore_once)
