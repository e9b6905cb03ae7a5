# shellcheck shell=bash
# Prints the last lines of each log in the arguments as "POSITION|LINE", counting from 0.
echo '@@ logs'
position=0
for log; do
  [[ ! -s $log ]] || tail -n 20 "$log" | sed "s/^/$position|/"
  echo
  position=$((position + 1))
done
