# shellcheck shell=bash disable=SC2154
# Calls nvidia-smi, which may hang and then outlive KILL. At most one runs at a time. sampler.sh includes it.

# Reads the whole lines that nvidia-smi prints into "lines". Fails unless it and its children end within $1 seconds.
berth_await_smi() {
  local line end=$((SECONDS + $1))
  lines=()
  while :; do
    IFS= read -r -t "$1" -u 8 line || { (($? < 128)) && break; } || return
    ((SECONDS <= end && ${#lines[@]} < 2000)) || return
    lines+=("$line")
  done
  while kill -0 "$smi_pid"; do
    ((SECONDS <= end)) || return
    sleep 0.05
  done
  smi_pid=
}

# Sets "lines" to what nvidia-smi prints with these arguments. Its errors are among them, since it prints most on
# standard output, and one broken GPU makes it fail with good lines for the others.
berth_ask_smi() {
  if [[ -z $smi_pid ]] || berth_await_smi 1; then
    exec 8< <(exec nvidia-smi "$@" 2>&1)
    smi_pid=$!
    berth_await_smi $((interval / 1000 + 3)) && return
    berth_kill_tree "$smi_pid"
  fi
  berth_note_gpus 'nvidia-smi did not answer in time.'
}

# Fails with a note of the first line that is no GPU's.
berth_note_smi_error() {
  local line
  for line in "${lines[@]}" nothing; do
    [[ -z $line || $line == GPU[\ -][0-9a-f]* || $line == [\ +\|]* ]] || break
  done
  berth_note_gpus "nvidia-smi said: $line"
}
