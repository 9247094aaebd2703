"""Trains a small network to read scikit-learn's 8x8 handwritten digits.

With `import torch` as its import, the script runs under PyTorch, from the same starting weights.
"""

import argparse
import time
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import trange

import rushlight as torch

BATCH_SIZE = 32
Examples = tuple[torch.Tensor, torch.Tensor]


def load_examples() -> tuple[Examples, Examples]:
    """Images and labels to train on, and a quarter of the data held out."""
    images, labels = load_digits(return_X_y=True)
    parts = train_test_split(images / 16, labels, test_size=0.25, stratify=labels, random_state=0)
    train_images, test_images = (torch.tensor(part, dtype=torch.float32) for part in parts[:2])
    train_labels, test_labels = (torch.tensor(part) for part in parts[2:])
    return (train_images, train_labels), (test_images, test_labels)


def make_learner() -> tuple[torch.nn.Module, torch.optim.Optimizer]:
    model = torch.nn.Sequential(
        torch.nn.Linear(64, 128),
        torch.nn.ReLU(),
        torch.nn.Linear(128, 64),
        torch.nn.ReLU(),
        torch.nn.Linear(64, 10),
    )
    return model, torch.optim.Adam(model.parameters(), lr=2e-3)


def training_step(
    model: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    images: torch.Tensor,
    labels: torch.Tensor,
) -> float:
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    return float(loss.detach())


def train(examples: Examples, epochs: int) -> tuple[torch.nn.Module, list[float]]:
    """The trained model, and each epoch's mean loss."""
    images, labels = examples
    model, optimizer = make_learner()
    losses = []
    start = time.perf_counter()
    for _ in (progress := trange(epochs, desc="Training", unit="epoch")):
        order = torch.randperm(len(labels))
        batches = [order[i : i + BATCH_SIZE] for i in range(0, len(order), BATCH_SIZE)]
        total = sum(training_step(model, optimizer, images[rows], labels[rows]) for rows in batches)
        losses.append(total / len(batches))
        progress.set_postfix(loss=f"{losses[-1]:.4f}", refresh=False)
    print(f"Trained with {torch.__name__} in {time.perf_counter() - start:.2f} s")
    return model, losses


def draw(path: Path, losses: list[float], examples: Examples, guesses: list[int]) -> None:
    """The loss curve, beside some held-out digits. Mistakes come first, in red."""
    images, labels = examples[0], examples[1].tolist()
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    halves = figure.add_gridspec(1, 2)
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    curve = left.subplots()
    curve.semilogy(range(1, len(losses) + 1), losses)
    curve.set(xlabel="Epoch", ylabel="Cross entropy", title="Training loss")
    right.suptitle("Held-out digits and predictions")
    wrong = [i for i, label in enumerate(labels) if guesses[i] != label]
    shown = wrong[:6] + [i for i in range(len(labels)) if i not in wrong]
    for axes, i in zip(right.subplots(4, 6).flat, shown, strict=False):
        axes.imshow(images[i].view(8, 8).tolist(), cmap="gray_r")
        if i in wrong:
            axes.set_title(f"{guesses[i]}, not {labels[i]}", color="tab:red")
        else:
            axes.set_title(str(guesses[i]))
        axes.set_axis_off()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--picture", type=Path, default=Path("out/digits.png"))
    options = parser.parse_args()

    torch.manual_seed(0)
    training, held_out = load_examples()
    model, losses = train(training, options.epochs)
    images, labels = held_out
    with torch.no_grad():
        guesses = model(images).argmax(1)
    correct = int((guesses == labels).sum())
    print(f"Held-out accuracy: {correct / len(labels):.1%} ({correct} of {len(labels)})")
    draw(options.picture, losses, held_out, guesses.tolist())
    print(f"Saved {options.picture}")


if __name__ == "__main__":
    main()
