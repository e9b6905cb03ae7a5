"""Trains a small network to tell two spirals apart. Copy it, and put in your data and your model.

It runs on a CPU, on one GPU, or on many through onEachGpu() or torchrun. When Berth warns it, it
saves and leaves, and the job's next attempt goes on from the same batch.
"""
import argparse
import itertools
import json
import os
import signal
import sys
from pathlib import Path

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

# Berth keeps both folders from one attempt of a job to the next.
CHECKPOINT = Path(os.environ.get("BERTH_CHECKPOINT_DIR", ".")) / "checkpoint.pt"
OUTPUT = Path(os.environ.get("BERTH_OUTPUT_DIR", "."))
RANK = int(os.environ.get("RANK", "0"))
WORLD = int(os.environ.get("WORLD_SIZE", "1"))

warned = False


def on_warning(*_):
    # A signal can come in the middle of a step, so the handler only takes a note.
    global warned
    warned = True


def any_rank_warned(device):
    flag = torch.tensor(int(warned), device=device)
    if WORLD > 1:
        dist.all_reduce(flag)
    return bool(flag)


def save(state, path):
    if RANK == 0:
        # A rename cannot be cut short, so the job may be stopped at any moment.
        torch.save(state, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    if WORLD > 1:
        # When one rank leaves, torchrun ends the others.
        dist.barrier()


def say(text):
    if RANK == 0:
        print(text)


def report(**values):
    # Every rank has the same model, so one reports. Closing the file shows the line to other machines.
    if RANK == 0 and "BERTH_METRICS" in os.environ:
        with open(os.environ["BERTH_METRICS"], "a") as file:
            file.write(json.dumps(values) + "\n")


def spirals(count):
    labels = torch.arange(count) % 2
    turn = torch.rand(count) * 3 * torch.pi
    angle = turn + labels * torch.pi
    points = torch.stack([angle.cos(), angle.sin()], dim=1) * (1 + turn[:, None]) / 5
    return TensorDataset(points + 0.05 * torch.randn(count, 2), labels)


def train(args, device):
    torch.manual_seed(args.seed)
    data, held_out = spirals(4096), spirals(1024)
    model = torch.nn.Sequential(
        torch.nn.Linear(2, 64), torch.nn.ReLU(), torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2)
    ).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=args.lr)
    step = 0
    if CHECKPOINT.exists():
        state = torch.load(CHECKPOINT, map_location=device)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        step = state["step"]
    say(f"starting at step {step} on {WORLD} x {device.type}")

    def checkpoint():
        save({"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, CHECKPOINT)

    @torch.no_grad()
    def evaluate():
        points, labels = (part.to(device) for part in held_out.tensors)
        scores = model(points)
        accuracy = (scores.argmax(dim=1) == labels).float().mean().item()
        report(step=step, val_loss=torch.nn.functional.cross_entropy(scores, labels).item(), accuracy=accuracy)
        return accuracy

    shared = DistributedDataParallel(model) if WORLD > 1 else model
    sampler = DistributedSampler(data, WORLD, RANK, seed=args.seed)
    loader = DataLoader(data, batch_size=64, sampler=sampler, num_workers=1, persistent_workers=True)
    for epoch in range(step // len(loader), args.epochs):
        sampler.set_epoch(epoch)
        for points, labels in itertools.islice(loader, step % len(loader), None):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(shared(points.to(device)), labels.to(device)).backward()
            optimizer.step()
            step += 1
            if any_rank_warned(device):
                checkpoint()
                say(f"saved step {step}")
                # Any code but 0 asks for another attempt.
                return 1
        # A step that is reported twice counts once, so the report comes before the checkpoint.
        evaluate()
        # A failed node gives no warning.
        checkpoint()
        say(f"epoch {epoch + 1} of {args.epochs}")

    accuracy = evaluate()
    say(f"finished at step {step} with accuracy {accuracy:.3f}")
    if RANK == 0:
        (OUTPUT / "result.json").write_text(json.dumps({**vars(args), "accuracy": accuracy}))
    save(model.state_dict(), OUTPUT / "model.pt")
    return 0


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", type=float, default=0.01)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=20)
    args = parser.parse_args()
    signal.signal(signal.SIGUSR2, on_warning)

    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
    if WORLD > 1:
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    code = train(args, device)
    if WORLD > 1:
        dist.destroy_process_group()
    sys.exit(code)


if __name__ == "__main__":
    main()
