"""Starts two ranks in sessions of their own, as torchrun does, and handles no signal."""
import os
import subprocess
import sys

ranks = [
    subprocess.Popen([sys.executable, *sys.argv[1:]], env={**os.environ, "RANK": rank}, start_new_session=True)
    for rank in "01"
]
for rank in ranks:
    rank.wait()
