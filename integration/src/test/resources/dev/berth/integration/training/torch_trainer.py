"""A PyTorch trainer that saves inside its handler, which its DataLoader's workers have too."""
import argparse
import os
import signal
import sys
import time
from pathlib import Path

import torch

STEPS = 400
parser = argparse.ArgumentParser()
parser.add_argument("--workers", default="fork")
parser.add_argument("--exit", type=int, default=1)
args = parser.parse_args()
rank = int(os.environ.get("RANK", os.environ.get("SLURM_PROCID", "0")))
folder = Path(os.environ["BERTH_CHECKPOINT_DIR"])
checkpoint = folder / f"rank{rank}.pt"
model = torch.nn.Linear(1, 1)
step = 0


def save(*_):
    torch.save({"step": step, "model": model.state_dict()}, checkpoint)
    print(f"rank {rank} saved step {step}\n", end="")
    sys.exit(args.exit)


signal.signal(signal.SIGUSR2, save)

if __name__ == "__main__":
    resumed = checkpoint.exists()
    if resumed:
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        step = state["step"]
        print(f"rank {rank} resumed step {step}\n", end="")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    inputs = torch.utils.data.TensorDataset(torch.randn(STEPS - step, 1))
    for (x,) in torch.utils.data.DataLoader(inputs, num_workers=1, multiprocessing_context=args.workers):
        optimizer.zero_grad()
        (model(x) - 3 * x).square().mean().backward()
        optimizer.step()
        step += 1
        if step == 3:
            print(f"rank {rank} trains\n", end="")
        time.sleep(0 if resumed else 0.6)
    torch.save(model.state_dict(), folder / "model.pt")
    print(f"rank {rank} finished step {step} with slope {model.weight.item():.1f}\n", end="")
