"""Trains a small transformer to predict the next byte of a text, and samples from it.

The default text is the language reference that comes with Python. With `import torch` as its
import, the script runs under PyTorch.
"""

import argparse
import time
from pathlib import Path
from pydoc_data.topics import topics

from tqdm import trange

import rushlight as torch

nn = torch.nn
CONTEXT, WIDTH, HEADS, LAYERS, BATCH_SIZE = 64, 128, 4, 2, 32


class LanguageModel(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(256, WIDTH)
        self.positions = nn.Embedding(CONTEXT, WIDTH)
        layer = nn.TransformerEncoderLayer(
            WIDTH, HEADS, 4 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, LAYERS, nn.LayerNorm(WIDTH), False)
        self.head = nn.Linear(WIDTH, 256)

    def forward(self, text: torch.Tensor) -> torch.Tensor:
        length = text.shape[1]
        x = self.tokens(text) + self.positions(torch.arange(length))
        mask = nn.Transformer.generate_square_subsequent_mask(length)
        logits: torch.Tensor = self.head(self.encoder(x, mask, is_causal=True))
        return logits


def loss_on(model: LanguageModel, text: torch.Tensor, count: int) -> torch.Tensor:
    """The mean loss over `count` passages, chosen at random."""
    passages = text[torch.randint(len(text) - CONTEXT, (count, 1)) + torch.arange(CONTEXT + 1)]
    return nn.functional.cross_entropy(
        model(passages[:, :-1]).flatten(0, 1), passages[:, 1:].flatten()
    )


def sample(model: LanguageModel, prompt: bytes, length: int) -> str:
    text = list(prompt)
    for _ in range(length):
        logits = model(torch.tensor([text[-CONTEXT:]]))[0, -1]
        text.append(int(torch.multinomial((logits / 0.6).softmax(0), 1)))
    return bytes(text).decode(errors="replace")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="a file to learn from")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--prompt", default="The function ")
    options = parser.parse_args()

    torch.manual_seed(0)
    raw = options.text.read_bytes() if options.text else "\n".join(topics.values()).encode()
    if len(raw) <= 10 * (CONTEXT + 1) or not options.prompt:
        parser.error(f"needs a prompt, and a text of over {10 * (CONTEXT + 1)} bytes")
    training, held_out = torch.tensor(list(raw)).split([len(raw) - len(raw) // 10, len(raw) // 10])
    model = LanguageModel()
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, options.steps)

    start = time.perf_counter()
    for _ in (progress := trange(options.steps, desc="Training", unit="step")):
        optimizer.zero_grad()
        loss = loss_on(model, training, BATCH_SIZE)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        progress.set_postfix(loss=f"{float(loss.detach()):.3f}", refresh=False)
    print(f"Trained with {torch.__name__} in {time.perf_counter() - start:.2f} s")
    with torch.no_grad():
        print(f"Loss: {float(loss_on(model.eval(), held_out, 256)):.4f} on held-out text")
        print(sample(model, options.prompt.encode(), 300))


if __name__ == "__main__":
    main()
