# shellcheck shell=bash
# A job inherits the login's variables, and some name things that only the login node has.
for berth_name in XDG_RUNTIME_DIR TMPDIR SSH_AUTH_SOCK; do
  [[ ${!berth_name-} != /* || -e ${!berth_name} ]] || unset "$berth_name"
done
berth_name=${DBUS_SESSION_BUS_ADDRESS-} berth_name=${berth_name%%,*}
[[ $berth_name != unix:path=* || -e ${berth_name#*=} ]] || unset DBUS_SESSION_BUS_ADDRESS
# Python holds back what it prints to a file, and loses it when it is killed.
export PYTHONUNBUFFERED=${PYTHONUNBUFFERED-1}
