#!/bin/bash
# Removes the jobs whose ids are the arguments, even those that a factory has yet to make.
declare -A wanted
for id; do wanted[$id]=1; done
factories=$(condor_q -factory -af ClusterId 'JobMaterializeNextProcId ?: 0' TotalSubmitProcs) || exit

whole=()
while read -r cluster next total; do
  [[ -n $cluster && " $*" == *" $cluster."* ]] || continue
  made=$(condor_q "$cluster" -af ProcId) || exit
  marks=() spared=false
  for number in $made $(seq "$next" $((total - 1))); do
    if [ -z "${wanted[$cluster.$number]:-}" ]; then
      spared=true
    elif [ "$number" -ge "$next" ]; then
      marks+=("BerthCancel$number" true)
    fi
  done
  if ! $spared; then
    whole+=("$cluster")
  elif [ ${#marks[@]} != 0 ]; then
    # The job's periodic_remove finds its mark before it can start.
    condor_qedit "$cluster" "${marks[@]}" >/dev/null || exit
  fi
done <<<"$factories" || exit
condor_rm "${whole[@]}" "$@" >/dev/null
