"""Python's side of benchmarks/training_languages.py."""

import json
import sys
import time
from pathlib import Path

import rushlight as torch
from benchmarks import models

sizes = json.loads(Path("task.json").read_text())
model, task = getattr(models, sizes.pop("kind"))(torch, **sizes).model, torch.load("task.pt")
model.load_state_dict(task["state"])
inputs, targets, optimizer = task["inputs"], task["targets"], torch.optim.Adam(model.parameters())


def step() -> float:
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(inputs), targets)
    loss.backward()
    optimizer.step()
    return float(loss.item())


torch.manual_seed(0)
for request in sys.stdin:
    steps, rate = request.split()
    optimizer.param_groups[0]["lr"] = float(rate)
    start = time.perf_counter()
    losses = [step() for _ in range(int(steps))]
    print(time.perf_counter() - start, losses[-1], flush=True)
