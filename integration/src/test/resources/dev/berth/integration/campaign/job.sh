# shellcheck shell=bash
# A campaign's job. It records its own starts and ends, so that Berth's word can be checked against them.
# Arguments: its number, its count of lines, how it prints them, the seconds to linger, its exit code.
export job=$1 lines=$2
echo "start $BERTH_ATTEMPT" >>"runs/$job"
# A job that ran without its input or its secret would show it here.
read -r word
export ending="$word$SECRET"

reopening() {
  for ((line = 1; line <= lines; line++)); do
    echo "job $job line $line $ending" >/dev/stdout
    sleep 0.4
  done
}

case $3 in
  PLAIN) for ((line = 1; line <= lines; line++)); do echo "job $job line $line $ending" && sleep 0.4; done ;;
  REOPENS) exec > >(tee /dev/null) && reopening ;;
  FORKS)
    python3 -c '
import multiprocessing, os, time
def work(line):
    print("job", os.environ["job"], "line", line, os.environ["ending"], flush=True)
    time.sleep(0.4)
for line in range(1, int(os.environ["lines"]) + 1):
    worker = multiprocessing.get_context("fork").Process(target=work, args=(line,))
    worker.start()
    worker.join()' || exit
    ;;
  STEP)
    export -f reopening
    # srun gives up on a controller that is stopped.
    for ((try = 1; try < 20; try++)); do
      ${SLURM_JOB_ID:+srun} bash -c reopening && break
      echo "again $BERTH_ATTEMPT $try" >>"runs/$job"
      sleep 2
    done
    ;;
esac
echo "job $job warns" >&2
echo "job $job warns again" >/dev/stderr
sleep "$4" || exit
trap '' TERM USR2
echo "end $BERTH_ATTEMPT $EPOCHSECONDS" >>"runs/$job"
exit "$5"
