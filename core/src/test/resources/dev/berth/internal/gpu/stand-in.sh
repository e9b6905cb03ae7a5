#!/bin/bash
# Stands in for nvidia-smi. It prints the file beside it that is named for the query, after running any NAME.sh there.
case $* in
  -L) name=list ;;
  '') name=report ;;
  '--query-gpu=uuid,mig.mode.current --format=csv,noheader') name=modes ;;
  '--query-gpu=uuid,utilization.gpu,memory.used,memory.total --format=csv,noheader,nounits') name=figures ;;
  '--query-compute-apps=gpu_uuid,pid --format=csv,noheader') name=processes ;;
  *) echo 'Invalid combination of input arguments. Please run nvidia-smi -h for help.' && exit 2 ;;
esac
cd "${0%/*}" || exit
echo "$name" >>calls
# shellcheck source=/dev/null
[[ ! -e $name.sh ]] || . "./$name.sh"
[[ ! -e $name ]] || exec cat "$name"
