# shellcheck shell=bash
# shellcheck disable=SC2154 # The test sets berth_control and berth_name.
# A layer that counts its builds, and that waits or fails while the test's files say so.
if [[ $1 == build ]]; then
  mkdir "$2" && echo "$berth_name" >>"$berth_control/builds"
  echo "building $berth_name in '${LAYERS-}'"
  for ((tick = 0; tick < 1200; tick++)); do
    [[ -e $berth_control/hold ]] || break
    sleep 0.1
  done
  [[ ! -e $berth_control/fail ]] || { echo "no such package" >&2 && exit 7; }
  echo whole >"$2/made"
else
  LAYERS=${LAYERS-}$berth_name:$(basename "${2%/prefix}"):$(<"$2/made")\;
  export LAYERS
  exec "${@:3}"
fi
