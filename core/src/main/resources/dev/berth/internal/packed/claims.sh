# shellcheck shell=bash disable=SC2015,SC2034,SC2154
# How the workers of one call to the scheduler share its points, with nothing but a shared disk. worker.sh includes it.
# A claim is POSITION-NUMBER: the right to start the point at that position of berth_points once. In the call's folder:
#   claims/CLAIM   a symbolic link to the run of a worker. Making one is atomic on NFS too, so one worker wins.
#   again/CLAIM    that start is over and the point is not, so the next number may be claimed
#   held/RUN       the scheduler's id of a worker, and then the claims that this run of it has or is about to make
#   cancelled      a client is cancelling all points, and has yet to mark each
# Nothing depends on a timeout: a claim passes on only once its worker has given it up or is known to have stopped.

berth_open_claims() {
  local group start=0
  berth_next=() berth_ended_claims=() berth_blocked_since='' berth_pause_until=0
  for group in "${!berth_group_size[@]}"; do
    berth_next[group]=$start start=$((start + berth_group_size[group]))
    berth_group_end[group]=$start
  done
  mkdir "$berth_batch"/{claims,again,held} 2>/dev/null
  berth_refresh "$berth_batch"
  [[ -d $berth_batch/claims && -d $berth_batch/again && -d $berth_batch/held ]]
}

berth_close_claims() {
  berth_release_ended
  ((${#berth_ended_claims[@]})) || rm -f "$berth_batch/held/$berth_self"
}

# Sets berth_group to the group of the point at position $1.
berth_find_group() {
  for berth_group in "${!berth_group_end[@]}"; do (($1 >= berth_group_end[berth_group])) || return 0; done
}

berth_note_blocked() {
  berth_pause_until=$((SECONDS + 2)) berth_blocked_since=${berth_blocked_since:-$SECONDS}
  return 1
}

# Makes claim $1 and sets berth_claimed. It fails if another worker has it, or if the disk takes no file.
berth_claim() {
  local line held=$berth_batch/held/$berth_self all="$berth_scheduler_id ${berth_held[*]} ${berth_ended_claims[*]} $1"
  # Writing in place leaves no moment at which the file is empty. NFS reports a failed write only on close.
  echo "$all" 1<>"$held" && IFS= read -r line <"$held" && [[ $line == "$all" ]] || berth_note_blocked || return
  berth_claimed=$1
  ln -sn "$berth_self" "$berth_batch/claims/$1" && return
  # NFS may send the request twice, and then report that the link exists.
  line=$(readlink "$berth_batch/claims/$1") || berth_note_blocked || return
  [[ $line == "$berth_self" ]]
} 2>/dev/null

# Moves on to the next point of group $1 that nobody has claimed or cancelled, or fails and forgets the group.
berth_skip_taken() {
  local position=${berth_next[$1]}
  while ((position < berth_group_end[$1])) &&
    [[ -L $berth_batch/claims/$position-1 || -e $berth_run/points/${berth_points[position]}/cancelled ]]; do
    position=$((position + 1))
  done
  berth_next[$1]=$position
  ((position < berth_group_end[$1])) || { unset "berth_next[$1]" && return 1; }
}

berth_claim_new() {
  while ((SECONDS >= berth_pause_until)) && berth_skip_taken "$1"; do
    berth_claim "${berth_next[$1]}-1" && return
    ((SECONDS < berth_pause_until)) || berth_next[$1]=$((berth_next[$1] + 1))
  done
  return 1
}

berth_list_again() {
  local file
  berth_again=()
  for file in "$berth_batch"/again/*-*; do [[ $file == *'*' ]] || berth_again+=("${file##*/}"); done
}

# Makes the claim that follows $1. A claim can be given up twice, so this very worker may have made that one already.
berth_claim_again() {
  local won=1 next=${1%-*}-$((${1#*-} + 1))
  ((SECONDS >= berth_pause_until)) || return
  [[ -L $berth_batch/claims/$next ]] || berth_is_over "$1" || ! berth_claim "$next" || won=0
  ((SECONDS < berth_pause_until)) || rm -f "$berth_batch/again/$1"
  return $won
}

# Tells whether the point of claim $1 will not run again.
berth_is_over() {
  local point=$berth_run/points/${berth_points[${1%-*}]}
  berth_is_file "$point/done" || [[ -e $point/result || -e $point/cancelled ]]
}

berth_release() { berth_is_over "$1" || true 2>/dev/null >>"$berth_batch/again/$1"; }

# Gives up the claims whose wrappers have ended. One that cannot be given up yet stays in "held".
berth_release_ended() {
  local claim claims=("${berth_ended_claims[@]}")
  berth_ended_claims=()
  for claim in "${claims[@]}"; do
    berth_release "$claim" || { berth_ended_claims+=("$claim") && berth_note_blocked; }
  done
}

# Gives up the claims of run $1, which has stopped, and tells whether any point now waits again.
berth_release_run() {
  local claim claims found=1
  read -r _ claims <"$berth_batch/held/$1" || return
  for claim in $claims; do
    [[ $(readlink "$berth_batch/claims/$claim") == "$1" ]] && ! berth_is_over "$claim" || continue
    berth_release "$claim" || return
    found=0
  done
  rm -f "$berth_batch/held/$1"
  return $found
} 2>/dev/null

# Frees the points of runs that were killed, and tells whether there were any. Such a run is an earlier one of this
# job, or one of a job that the scheduler says is not running. The runs are listed first, so that a job which starts
# again meanwhile keeps its new one.
berth_recover_points() {
  local file id at runs=() ids=() others=() stopped=" $berth_scheduler_id " found=1
  for file in "$berth_batch"/held/*; do
    [[ ${file##*/} != "$berth_self" ]] && read -r id _ <"$file" || continue
    runs+=("${file##*/}") ids+=("$id")
    [[ $id == "$berth_scheduler_id" ]] || others+=("$id")
  done 2>/dev/null
  # While there are new points, the scheduler is spared the question.
  if ((${#others[@]} && ${#berth_next[@]} == 0)) && declare -F berth_stopped_jobs >/dev/null; then
    for id in $(berth_stopped_jobs "${others[@]}"); do stopped+="$id "; done
  fi
  for at in "${!runs[@]}"; do
    [[ $stopped != *" ${ids[at]} "* ]] || ! berth_release_run "${runs[at]}" || found=0
  done
  return $found
}

berth_work_is_left() {
  local group claim
  [[ -d $berth_batch && ! -e $berth_batch/cancelled ]] || return
  ((${#berth_ended_claims[@]} == 0)) || return 0
  berth_refresh "$berth_batch/claims"
  for group in "${!berth_next[@]}"; do ! berth_skip_taken "$group" || return 0; done
  berth_list_again
  for claim in "${berth_again[@]}"; do berth_is_over "$claim" || return 0; done
  return 1
}
