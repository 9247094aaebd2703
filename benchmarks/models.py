"""The models whose training steps are timed. Each is built in whichever library it is given."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any


@dataclass(frozen=True)
class Task:
    model: Any
    inputs: Any
    targets: Any
    # In the forward pass's matrix products. The first layer's need no gradient for their input.
    multiplications: int
    in_first_layer: int = 0

    @property
    def flops(self) -> int:
        return 2 * (3 * self.multiplications - self.in_first_layer)


def mlp(torch: Any, batch: int, widths: tuple[int, ...]) -> Task:
    nn, pairs = torch.nn, list(itertools.pairwise(widths))
    layers = [layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU())]
    products = [batch * inputs * outputs for inputs, outputs in pairs]
    data = torch.randn(batch, widths[0]), torch.randint(widths[-1], (batch,))
    return Task(nn.Sequential(*layers[:-1]), *data, sum(products), products[0])


def cnn(torch: Any, batch: int, side: int, channels: tuple[int, ...]) -> Task:
    """Blocks of a 3x3 convolution, batch norm, ReLU and 2x2 pooling."""
    nn, layers, products = torch.nn, [], []
    data = torch.randn(batch, channels[0], side, side), torch.randint(10, (batch,))
    for inputs, outputs in itertools.pairwise(channels):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)]
        layers += [nn.ReLU(), nn.MaxPool2d(2)]
        products.append(batch * side * side * 9 * inputs * outputs)
        side //= 2
    features = channels[-1] * side * side
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(features, 10))
    return Task(model, *data, sum(products) + batch * features * 10, products[0])


def _language_task(
    torch: Any,
    batch: int,
    length: int,
    width: int,
    body: Any,
    run: Callable[[Any], Any],
    per_token: int,
) -> Task:
    nn, vocabulary = torch.nn, 256
    model = nn.ModuleList([nn.Embedding(vocabulary, width), body, nn.Linear(width, vocabulary)])
    model.forward = lambda tokens: model[2](run(model[0](tokens))).flatten(0, 1)
    data = torch.randint(vocabulary, (batch, length)), torch.randint(vocabulary, (batch * length,))
    return Task(model, *data, batch * length * (per_token + width * vocabulary))


def lstm(torch: Any, batch: int, length: int, width: int, layers: int) -> Task:
    body = torch.nn.LSTM(width, width, layers, batch_first=True)
    return _language_task(
        torch, batch, length, width, body, lambda x: body(x)[0], layers * 8 * width**2
    )


def transformer(
    torch: Any, batch: int, length: int, width: int, layers: int, dropout: float = 0.0
) -> Task:
    nn = torch.nn
    layer = nn.TransformerEncoderLayer(
        width, 4, 4 * width, dropout, "gelu", batch_first=True, norm_first=True
    )
    body = nn.TransformerEncoder(layer, layers, nn.LayerNorm(width), False)
    run = partial(body, mask=nn.Transformer.generate_square_subsequent_mask(length), is_causal=True)
    return _language_task(
        torch, batch, length, width, body, run, layers * (12 * width + length) * width
    )


TASKS: dict[str, Callable[[Any], Task]] = {
    "MLP 8-16-4, batch 8": partial(mlp, batch=8, widths=(8, 16, 4)),
    "MLP 64-128-64-10, batch 32": partial(mlp, batch=32, widths=(64, 128, 64, 10)),
    "MLP 784-512-512-10, batch 128": partial(mlp, batch=128, widths=(784, 512, 512, 10)),
    "MLP 784-512-512-10, batch 8192": partial(mlp, batch=8192, widths=(784, 512, 512, 10)),
    "CNN 1-32-64, 28x28, batch 64": partial(cnn, batch=64, side=28, channels=(1, 32, 64)),
    "CNN 3-64-128-256, 32x32, batch 128": partial(
        cnn, batch=128, side=32, channels=(3, 64, 128, 256)
    ),
    "LSTM 1x128, 32 steps, batch 32": partial(lstm, batch=32, length=32, width=128, layers=1),
    "LSTM 2x384, 64 steps, batch 64": partial(lstm, batch=64, length=64, width=384, layers=2),
    "Transformer 2x128, 64 tokens, batch 16": partial(
        transformer, batch=16, length=64, width=128, layers=2
    ),
    "The same transformer, dropout 0.1": partial(
        transformer, batch=16, length=64, width=128, layers=2, dropout=0.1
    ),
    "Transformer 4x256, 128 tokens, batch 16": partial(
        transformer, batch=16, length=128, width=256, layers=4
    ),
}
