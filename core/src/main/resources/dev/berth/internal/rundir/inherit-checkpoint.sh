# shellcheck shell=bash
# Gives the new run directory $1 the checkpoint of the run that its file "retry-of" names, which is
# in the folder $2. Hard links cost no space and outlast that run. own-checkpoint.sh ends the sharing.
. ./refresh.sh # included

berth_inherit_checkpoint() {
  local old from to=$1/checkpoint
  [[ -e $1/retry-of ]] || return 0
  read -r old <"$1/retry-of" || return
  from=$2/$old/checkpoint
  berth_refresh "$from"
  # That run may have been killed between the two renames of own-checkpoint.sh.
  [[ -e $from || ! -d $from.links ]] || from+=.links
  if [[ -d $from ]]; then
    if cp -al "$from/." "$to" 2>/dev/null; then
      : >"$to.shared" || return
    else
      # Some file systems have no hard links between folders.
      rm -rf "$to" && cp -a "$from/." "$to" || return
    fi
    (
      shopt -s nullglob dotglob
      berth_repoint_links "$to" "/$old/checkpoint" "$2/${1##*/}/checkpoint"
    ) || return
    # The metrics go with a checkpoint, so that a series reads whole. With none, the job starts over.
    if [[ -n $(ls -A "$to") ]] && berth_is_file "$2/$old/metrics.jsonl"; then
      cp "$2/$old/metrics.jsonl" "$1/" || return
    fi
  fi
  [[ -d $2/$old ]] || { echo "$old has just been deleted" >&2 && return 1; }
}

# A link such as "last.ckpt" with an absolute path would lead back into the old run.
# Arguments: the folder to search, the end of the old checkpoint folder's path, and the new folder. The start of that
# path may be spelt in any way, since the work directory may lie behind a link.
berth_repoint_links() {
  local entry target
  for entry in "$1"/*; do
    if [[ -L $entry ]]; then
      target=$(readlink "$entry") || return
      [[ $target/ != *"$2"/* ]] || ln -sfn "$3${target#*"$2"}" "$entry" || return
    elif [[ -d $entry ]]; then
      berth_repoint_links "$entry" "$2" "$3" || return
    fi
  done
}
