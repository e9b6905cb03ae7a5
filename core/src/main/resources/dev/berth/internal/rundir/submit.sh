# shellcheck shell=bash
# Makes a submission's folder if it is new, and runs its submit.sh unless that try has been made.
# Prints, with a NUL after each: the description in the folder, the latest try's number, its exit
# code (empty if it has none), output and errors, the id that was found by name, and why
# the submission was withdrawn.
# Arguments: the folder, its description's name, the try's number, and a log folder or nothing.
# The scheduler hands this shell's variables on to the job, so none of the login's may change.
berth_folder=$1 berth_try=$3
if [[ -n $4 && ! -d $berth_folder ]] && ! { mkdir -p "$4" && [[ -w $4 ]]; }; then exit 71; fi
berth_unpack "$berth_folder" berth_inherit_checkpoint && cd "$berth_folder" || exit 70
if [[ ! -e withdrawn && ! -s scheduler-id ]] && (set -C && : >"try-$berth_try") 2>/dev/null; then
  # On a full disk the scheduler's answer would be lost too.
  echo "$HOSTNAME ${BASHPID-}" >"try-$berth_try" || { rm -f "try-$berth_try"; exit 70; }
  # This client may itself run in a job, whose metrics a user's script must not add to.
  # shellcheck source=/dev/null
  (unset BERTH_METRICS && . ./submit.sh) </dev/null >"try-$berth_try.out" 2>"try-$berth_try.err"
  echo $? >"try-$berth_try.code"
elif [[ ! -e try-$berth_try && ! -e withdrawn && ! -s scheduler-id ]]; then
  echo "cannot write in $berth_folder" >&2
  exit 70
else
  while [[ -e try-$((berth_try + 1)) ]]; do berth_try=$((berth_try + 1)); done
  # A try outlives a cut link, so wait for one that is still under way.
  read -r host pid <"try-$berth_try"
  for ((naps = 0; naps < 700; naps++)); do
    if [[ -s try-$berth_try.code || $host != "$HOSTNAME" ]] || ! kill -0 "$pid"; then break; fi
    sleep 0.2
  done 2>/dev/null
fi
for file in "$2" - "try-$berth_try.code" "try-$berth_try.out" "try-$berth_try.err" scheduler-id withdrawn; do
  text=$berth_try
  [[ $file == - ]] || { text= && [[ -f $file ]] && IFS= read -r -d '' text <"$file"; }
  printf '%s\0' "$text"
done
