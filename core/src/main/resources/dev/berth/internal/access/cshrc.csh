# Reads the user's start-up files, and then puts back the job's variables. See shell.sh.
set home = $berth_home:q
unsetenv berth_home
if ("$berth_login" != "" && -r /etc/csh.login) source /etc/csh.login
if (-r "$home/.tcshrc") then
  source "$home/.tcshrc"
else if (-r "$home/.cshrc") then
  source "$home/.cshrc"
endif
if ("$berth_login" != "" && -r "$home/.login") source "$home/.login"
eval $berth_restore:q
