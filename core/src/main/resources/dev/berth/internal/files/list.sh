# shellcheck shell=bash
# Prints "MODE SIZE SECONDS ./NAME/" for each entry of a folder. No name holds a slash.
refresh "$1"
[[ -e $1 ]] || missing "No such folder."
[[ -d $1 ]] || fail "It is not a folder."
[[ -r $1 && -x $1 ]] || fail "Permission denied."
cd "$1" || exit
# shellcheck disable=SC2034
names=(./*)
refresh_names
# An entry may go between the listing and the stat.
with_names stat_as '%f %s %Y %n/' '%Xp %z %m %N/' 2>/dev/null || :
