"""Trains a convolutional network on scikit-learn's 8x8 handwritten digits.

With `import torch` as its import, the script runs under PyTorch and prints the same losses.
"""

import argparse
import time
from pathlib import Path

from sklearn.datasets import load_digits
from tqdm import trange

import rushlight as torch

nn, data = torch.nn, torch.utils.data


def make_model() -> torch.nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 32, 3, padding=1, bias=False), nn.BatchNorm2d(32), nn.ReLU()),
        *(nn.Conv2d(32, 64, 3, padding=1, bias=False), nn.BatchNorm2d(64), nn.ReLU()),
        *(nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(0.25), nn.Linear(64 * 4 * 4, 10)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--checkpoint", type=Path, help="where to save the trained weights")
    options = parser.parse_args()

    torch.manual_seed(0)
    pixels, labels = load_digits(return_X_y=True)
    images = torch.tensor(pixels / 16, dtype=torch.float32).view(-1, 1, 8, 8)
    training, held_out = data.random_split(
        data.TensorDataset(images, torch.tensor(labels)), [0.75, 0.25]
    )
    loader: data.DataLoader[torch.Tensor] = data.DataLoader(training, batch_size=32, shuffle=True)
    model = make_model()
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9, weight_decay=1e-4)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, options.epochs * len(loader))

    start, total = time.perf_counter(), 0.0
    for _ in (progress := trange(options.epochs, desc="Training", unit="epoch")):
        total = 0.0
        for batch, targets in loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(batch), targets)
            loss.backward()
            optimizer.step()
            schedule.step()
            total += float(loss.detach()) / len(loader)
        progress.set_postfix(loss=f"{total:.4f}", refresh=False)
    print(f"Trained with {torch.__name__} in {time.perf_counter() - start:.2f} s")
    print(f"Loss: {total:.4f}")

    batch, targets = held_out[list(range(len(held_out)))]
    with torch.no_grad():
        correct = int((model.eval()(batch).argmax(1) == targets).sum())
    print(f"Held-out accuracy: {correct / len(targets):.1%} ({correct} of {len(targets)})")
    if options.checkpoint:
        torch.save(model.state_dict(), options.checkpoint)


if __name__ == "__main__":
    main()
