# shellcheck shell=bash disable=SC2016
# Reads the user's login files, and then hands standard input to a new bash. Meanwhile that input
# waits on descriptor 57, out of reach of whatever those files start.
exec 57<&0

# Login files may start another shell, as "exec tcsh -l" does. It reads its own files and then this
# line, which leads back to bash. tcsh closes descriptors, so they are taken from this process.
# The signal ends a login bash that waits for that shell, and would go on to read the input too.
back='{ : <&57 || exec 57</proc/'$$'/fd/57; } 2>/dev/null || { read -rn 1; exit 57; }'
back+='; bash --norc <&57 57<&-; kill -HUP $PPID'

# A shell that cannot reach the input, as under "sudo -iu other", ends with status 57. It also takes
# the # off the next line, which tells a login bash that has waited for it.
stay='if read -r berth_rest && [[ $berth_rest == lost ]]; then exit 57; fi'
stay+='; unset berth_rest; exec bash --norc <&57 57<&-'
printf '%s\n' "exec bash --norc -c '$back'" '#lost' | bash --norc -l -c "$stay"

# The login files then run again, with the input in its usual place, if nothing of it has been read.
if (($? == 57)) && read -r first && [[ $first == '# unread' ]]; then
  exec bash --norc -l 57<&-
fi
