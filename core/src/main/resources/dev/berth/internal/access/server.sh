# shellcheck shell=bash disable=SC2154,SC2329,SC2317
# A service of the holder, so that what it starts has the job's GPUs and limits. It runs an "sshd -i" for each
# connection that connect.sh orders, prints "berth-ready" once, and then a dot whenever the sessions were used.
# It is in the folder that install.sh made. EditorServer.java sets $berth_shells and $berth_look_millis above.
. ./use.sh # included

berth_folder=${0%/*}

berth_describe() { printf -v berth_line '%s=%q' "$1" "${!1}"; }

# Prints the names of the variables that the environment has set.
berth_list_changes() {
  local berth_name berth_line berth_outside
  berth_outside=$'\n'$(<"$berth_folder/outside")$'\n'
  for berth_name in $(compgen -e); do
    berth_describe "$berth_name"
    [[ $berth_outside == *$'\n'"$berth_line"$'\n'* || $berth_name =~ ^(_|SHLVL|(OLD)?PWD|PS1|PROMPT_COMMAND|SHELL)$ ]] ||
      printf '%s ' "$berth_name"
  done
}

# Prints what session.sh reads. sshd sets the variables that are left out here for each session.
berth_print_variables() (
  unset TERM SHELL DISPLAY SHLVL OLDPWD BERTH_SSH "${!SSH_@}"
  export -p
  export -pf
  printf 'berth_shells=%q berth_is_container=%q berth_directory=%q\n' "$berth_shells" "$1" "$PWD"
)

# Joins an sshd to the two FIFOs in the folder $1. The newline tells connect.sh that it may go on.
berth_serve() {
  trap - INT QUIT
  exec 3<&- >"$1/out" && echo && exec <"$1/in" || exit
  rm -rf "$1"
  # An environment's LD_LIBRARY_PATH may hold another OpenSSL than the one that sshd needs.
  exec -c "$(<"$berth_folder/sshd")" -i -e -f "$berth_folder/sshd_config"
}

berth_accept() {
  local berth_order
  while read -r -u 3 berth_order && [[ $berth_order != close ]]; do
    berth_serve "$berth_folder/$berth_order" &
    disown
  done
  rm -f "$berth_folder"/{orders,authorized,host}
}

# Each session leaves this process group, and not every scheduler would find its processes.
berth_end_sessions() {
  trap '' TERM HUP
  rm -rf "$berth_shells"
  berth_find_sessions
  if ((${#berth_ticks[@]})); then
    kill -HUP "${!berth_ticks[@]}"
    kill -TERM "${!berth_ticks[@]}"
    sleep 1
    berth_find_sessions
    kill -KILL "${!berth_ticks[@]}"
  fi
  exit 143
} 2>/dev/null

if [[ ${1-} == inside ]]; then
  berth_container='' BERTH_SSH_KEPT=$(berth_list_changes)
else
  for berth_name in $(compgen -e); do
    berth_describe "$berth_name"
    echo "$berth_line"
  done >"$berth_folder/outside"
  # Most environments only set variables, so this script goes on inside them, and a session costs nothing more.
  # A container has no sshd, so each session enters it by itself. Exit code 99 says that this is one.
  printf -v berth_line '%q %q inside' "$BASH" "$0"
  BERTH_SSH_COMMAND="[ -d /proc/self ] && ! [ /proc/self/ns/mnt -ef /proc/$$/ns/mnt -a / -ef /proc/$$/root ] && exit 99
    exec $berth_line" "$BASH" "$berth_folder/enter.sh"
  berth_code=$?
  ((berth_code == 99)) || { rm -rf "$berth_shells" && exit "$berth_code"; }
  berth_container=yes BERTH_SSH_KEPT='PATH LD_LIBRARY_PATH PYTHONPATH VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV'
fi
export BERTH_SSH_KEPT
berth_print_variables "$berth_container" >"$berth_folder/variables" || exit

mkfifo "$berth_folder/orders" && exec 3<>"$berth_folder/orders" || exit
berth_accept &
trap berth_end_sessions TERM HUP
echo $'\nberth-ready'
printf -v berth_pause '%d.%03d' $((berth_look_millis / 1000)) $((berth_look_millis % 1000))
# After the access is closed, this stays for the processes that its sessions have left running.
while :; do
  [[ -p $berth_folder/orders ]] || berth_closed=yes
  sleep "$berth_pause" &
  wait $!
  ! berth_was_used || printf .
  [[ -z ${berth_closed-} ]] || ((${#berth_ticks[@]})) || break
done
rm -rf "$berth_shells" "$berth_folder"
