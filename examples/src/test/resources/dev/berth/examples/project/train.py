"""Fits a line by gradient descent. It stands in for examples/project where there is no PyTorch."""
import argparse
import json
import os
import random
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.1)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--epochs", type=int, default=5)
args = parser.parse_args()

# Berth keeps both folders from one attempt of a job to the next.
checkpoint = Path(os.environ.get("BERTH_CHECKPOINT_DIR", ".")) / "checkpoint.json"
output = Path(os.environ.get("BERTH_OUTPUT_DIR", ".")) / "model.json"

random.seed(args.seed)
inputs = [random.uniform(-1, 1) for _ in range(20)]
state = json.loads(checkpoint.read_text()) if checkpoint.exists() else {"epoch": 0, "slope": 0}
print(f"starting after epoch {state['epoch']} on GPU {os.environ.get('CUDA_VISIBLE_DEVICES')}")

while state["epoch"] < args.epochs:
    for x in inputs:
        state["slope"] -= args.lr * 2 * x * (state["slope"] * x - 3 * x)
    state["epoch"] += 1
    with open(os.environ.get("BERTH_METRICS", os.devnull), "a") as file:
        file.write(json.dumps({"step": state["epoch"], "val_loss": (state["slope"] - 3) ** 2}) + "\n")
    # A rename cannot be cut short, so the job may be stopped at any moment.
    checkpoint.with_suffix(".part").write_text(json.dumps(state))
    checkpoint.with_suffix(".part").replace(checkpoint)
    print(f"epoch {state['epoch']}: slope {state['slope']:.3f}")

output.write_text(json.dumps({**vars(args), "slope": state["slope"]}))
