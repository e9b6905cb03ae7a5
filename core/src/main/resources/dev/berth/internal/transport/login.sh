# shellcheck shell=bash disable=SC2016
# Reads the user's login files, and then hands standard input to a new bash. Meanwhile that input
# waits on descriptor 57, out of reach of whatever those files start.
exec 57<&0

# Login files may start another shell, as "exec tcsh -l" does. It reads its own files and then this
# line, which leads back to bash. tcsh closes descriptors, so they are taken from this process.
# The signal ends a login bash that waits for that shell, and would go on to read the input too.
back='{ : <&57; } 2>/dev/null || exec 57</proc/'$$'/fd/57; bash --norc <&57 57<&-; kill -HUP $PPID'
echo "exec bash --norc -c '$back'" | bash --norc -l -c 'exec bash --norc <&57 57<&-'
