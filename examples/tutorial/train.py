"""Trains a tiny network to tell the inside of a circle from the outside. It needs only Python.

docs/tutorial.md runs it. examples/project has a PyTorch trainer with the same options.
"""
import argparse
import json
import math
import os
import random
from pathlib import Path

HIDDEN = 8

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--epochs", type=int, default=20)
args = parser.parse_args()
random.seed(args.seed)


def report(**values):
    # Berth reads one JSON object from each line of this file.
    with open(os.environ.get("BERTH_METRICS", os.devnull), "a") as file:
        file.write(json.dumps(values) + "\n")


def numbers(count):
    return [random.uniform(-1, 1) for _ in range(count)]


def examples(count):
    points = [numbers(2) for _ in range(count)]
    return [(x, y, 1 if math.hypot(x, y) < 0.8 else -1) for x, y in points]


def forward(x, y):
    hidden = [math.tanh(a * x + b * y + c) for a, b, c in model["hidden"]] + [1]
    return hidden, math.tanh(sum(w * h for w, h in zip(model["output"], hidden)))


def learn(x, y, label):
    hidden, score = forward(x, y)
    change = args.lr * (label - score)
    for unit, h, w in zip(model["hidden"], hidden, model["output"]):
        for i, value in enumerate((x, y, 1)):
            unit[i] += change * w * (1 - h * h) * value
    model["output"] = [w + change * h for w, h in zip(model["output"], hidden)]


data, held_out = examples(1000), examples(500)
model = {"hidden": [numbers(3) for _ in range(HIDDEN)], "output": numbers(HIDDEN + 1)}

for epoch in range(1, args.epochs + 1):
    for example in data:
        learn(*example)
    scores = [(forward(x, y)[1], label) for x, y, label in held_out]
    loss = sum((label - score) ** 2 for score, label in scores) / len(scores)
    accuracy = sum(score * label > 0 for score, label in scores) / len(scores)
    report(step=epoch, val_loss=loss, accuracy=accuracy)
    print(f"epoch {epoch}: val_loss {loss:.4f}, accuracy {accuracy:.3f}")

# Berth gives each job a folder of its own for results.
(Path(os.environ.get("BERTH_OUTPUT_DIR", ".")) / "model.json").write_text(json.dumps(model))
