# shellcheck shell=bash disable=SC1090,SC1091,SC2154
# Reads the start-up files that bash was asked for, and then puts back the job's variables. See shell.sh.
if [[ -n $berth_rcfile ]]; then
  . "$berth_rcfile"
elif [[ -n $berth_login ]]; then
  [[ ! -r /etc/profile ]] || . /etc/profile
  for berth_rcfile in ~/.bash_profile ~/.bash_login ~/.profile; do
    [[ ! -r $berth_rcfile ]] || { . "$berth_rcfile"; break; }
  done
elif [[ -r ~/.bashrc ]]; then
  . ~/.bashrc
fi
eval "$berth_restore"
unset berth_rcfile berth_login
