# shellcheck shell=bash
# Makes a submission's folder if it is new, and runs its submit.sh unless that try has been made.
# Prints, with a NUL after each: the description in the folder, the latest try's number, its exit
# code (empty if it has none), output and errors, the id that was found by name, and why
# the submission was withdrawn.
# Arguments: the folder, its description's name, the try's number, and a log folder or nothing.
folder=$1 try=$3
if [[ -n $4 && ! -d $folder ]] && ! { mkdir -p "$4" && [[ -w $4 ]]; }; then exit 71; fi
berth_unpack "$folder" && cd "$folder" || exit 70
if [[ ! -e withdrawn && ! -s scheduler-id ]] && (set -C && : >"try-$try") 2>/dev/null; then
  echo "$HOSTNAME ${BASHPID-}" >"try-$try"
  # shellcheck source=/dev/null
  (. ./submit.sh) </dev/null >"try-$try.out" 2>"try-$try.err"
  echo $? >"try-$try.code"
elif [[ ! -e try-$try && ! -e withdrawn && ! -s scheduler-id ]]; then
  echo "cannot write in $folder" >&2
  exit 70
else
  while [[ -e try-$((try + 1)) ]]; do try=$((try + 1)); done
  # A try outlives a cut link, so wait for one that is still under way.
  read -r host pid <"try-$try"
  for ((naps = 0; naps < 700; naps++)); do
    if [[ -s try-$try.code || $host != "$HOSTNAME" ]] || ! kill -0 "$pid"; then break; fi
    sleep 0.2
  done 2>/dev/null
fi
for file in "$2" - "try-$try.code" "try-$try.out" "try-$try.err" scheduler-id withdrawn; do
  text=$try
  [[ $file == - ]] || { text= && [[ -f $file ]] && IFS= read -r -d '' text <"$file"; }
  printf '%s\0' "$text"
done
