"""Waits for a signal and saves, in the ways that trainers do, with the standard library alone.

Each save adds a line to the checkpoint, so a second attempt shows who saved and how often.
"""
import argparse
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--signal", default="USR2")
parser.add_argument("--exit", type=int, default=1)
parser.add_argument("--workers", choices=["fork", "spawn", "forkserver"])
parser.add_argument("--style", default="top", choices=["top", "guarded", "sigwait", "none"])
parser.add_argument("--helper", action="store_true", help="start one that catches every signal, as Go programs do")
args = parser.parse_args()

rank = int(os.environ.get("RANK", os.environ.get("SLURM_PROCID", "0")))
folder = Path(os.environ["BERTH_CHECKPOINT_DIR"])
checkpoint = folder / f"rank{rank}"
wanted = signal.Signals["SIG" + args.signal]
CATCHES_ALL = """
import signal
for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
    signal.signal(number, lambda *_: None)
print(flush=True)
open(0).read()
"""
step = 0
workers = []


def save(*_):
    print(f"rank {rank} got the signal")
    # The ranks take different times, and each needs its workers and its output to the end.
    time.sleep(1 + min(rank, 1))
    lost = "" if all(worker.is_alive() for worker in workers) else " without its workers"
    print(f"rank {rank} saves")
    with checkpoint.open("a") as file:
        file.write(f"step {step}{lost};")
    for worker in workers:
        worker.kill()
    sys.exit(args.exit)


def work(started):
    os.write(started.fileno(), b".")
    time.sleep(300)


if args.style == "top":
    signal.signal(wanted, save)

if __name__ == "__main__":
    if os.environ["BERTH_ATTEMPT"] != "1":
        print(f"rank {rank} found {checkpoint.read_text() if checkpoint.exists() else 'nothing'}")
        (folder / "model").touch()
        sys.exit()
    if args.style == "guarded":
        signal.signal(wanted, save)
    if args.workers:
        context = multiprocessing.get_context(args.workers)
        reader, writer = context.Pipe(duplex=False)
        worker = context.Process(target=work, args=(writer,))
        worker.start()
        os.read(reader.fileno(), 1)
        workers.append(worker)
    if args.helper:
        helper = subprocess.Popen([sys.executable, "-c", CATCHES_ALL], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        helper.stdout.read(1)
    step = 7
    if args.style == "sigwait":
        signal.pthread_sigmask(signal.SIG_BLOCK, {wanted})
    print(f"rank {rank} trains as {os.getpid()}")
    if args.style == "sigwait":
        signal.sigwait({wanted})
        save()
    time.sleep(300)
