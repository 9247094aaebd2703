"""The names that a statement can use. Each library gets the same values, in its own memory."""

import functools
import importlib
import io
import math
from collections.abc import Callable
from typing import Any

import numpy

# In order: a backward pass is to the first of these that its statement reads.
LEAVES = ("a", "images", "signals", "volumes", "heads", "tokens", "stack", "square", "flat")
_WIDTH = 64


@functools.lru_cache(maxsize=1)
def _uniform(count: int) -> Any:
    return numpy.random.default_rng(0).random(count, "float32") * 0.8 + 0.1


def _array(name: str, m: int, n: int, is_integer: bool) -> Any:
    """Floats are of the case's dtype. Integers and bools keep their own."""
    side = max(2, math.isqrt(m * n // 128))
    channels = min(32, max(2, m // 3))
    batch, length = (4, m * n // 128) if m > 8 else (2, n)
    steps = max(2, math.isqrt(m * n // _WIDTH))
    shapes = {
        **dict.fromkeys(("a", "b", "c", "mask", "index"), (m, n)),
        "single": (1,),
        "vector": (n,),
        "column": (m,),
        "flat": (m * n,),
        "pairs": (m, n, 2),
        "triples": (m * n // 3, 3),
        "square": (n, n),
        "stack": (m // 2, math.isqrt(2 * n), math.isqrt(2 * n)),
        "signals": (batch, channels, length),
        "images": (batch, channels, side + 1, side + 2),
        "volumes": (batch, channels, *[round(length ** (1 / 3)) + 1] * 3),
        "heads": (1, 8, max(2, m * n // 512), _WIDTH),
        "tokens": (steps, steps, _WIDTH),
        **{f"taps{rank}": (channels, channels, *[3] * rank) for rank in (1, 2, 3)},
    }
    generator = numpy.random.default_rng(0)
    if name in ("rows", "columns"):
        return generator.permutation(m if name == "rows" else n)
    if name == "labels":
        return generator.integers(n, size=m)
    if name == "ordered":
        return numpy.linspace(0, 999 if is_integer else 1, n)
    start = 7 * list(shapes).index(name)
    values = _uniform(4 * m * n + 9999)[start:][: math.prod(shapes[name])].reshape(shapes[name])
    if name == "mask":
        return values < 0.5
    if name == "index":
        return (values * min(m, n)).astype("int64")
    if name == "square":
        values = (values + values.T - 1) / n + numpy.diag(numpy.geomspace(0.7, 1 / 0.7, n))
    return values * 999 if is_integer else values


def view_of(name: str, layout: str, stored: Any, broadcast: Callable[..., Any], n: int) -> Any:
    if name not in ("a", "b", "c", "mask"):
        return stored
    if layout == "sliced":
        return stored[:, ::2]
    if layout == "transposed" and name in ("a", "mask"):
        return stored.T
    return broadcast(stored, (len(stored), n)) if layout == "broadcast" and name == "b" else stored


class Operands:
    def __init__(self, library: str, shape: tuple[int, int], dtype: str, layout: str) -> None:
        self.library, self.shape, self.dtype, self.layout = library, shape, dtype, layout
        self.module = importlib.import_module("jax.numpy" if library == "jax" else library)
        self.is_torch = library in ("rushlight", "torch")
        self.make = self.module.tensor if self.is_torch else self.module.array
        self.stored = functools.cache(self.make_stored)

    def make_stored(self, name: str) -> Any:
        """An array before its layout's view is taken. Raises ValueError for any other name."""
        array = _array(name, *self.shape, self.dtype == "int64")
        if name in ("a", "b", "c", "mask"):
            if self.layout == "sliced":
                array = array.repeat(2, 1)
            elif self.layout == "transposed" and name in ("a", "mask"):
                array = array.T
            elif self.layout == "broadcast" and name == "b":
                array = array[:, :1]
        dtype = getattr(self.module, self.dtype) if array.dtype.kind == "f" else None
        return self.make(numpy.ascontiguousarray(array), dtype=dtype)

    def like(self, model: Any) -> Any:
        """Something to start a backward pass with."""
        values = numpy.resize(_uniform(4 * math.prod(self.shape) + 9999)[999:], tuple(model.shape))
        return self.make(values, dtype=model.dtype)

    def array(self, name: str, is_own: bool = False) -> Any:
        stored = self.make_stored(name) if is_own else self.stored(name)
        return view_of(name, self.layout, stored, self.module.broadcast_to, self.shape[1])

    def constants(self) -> dict[str, Any]:
        m, n = self.shape
        names = {"m": m, "n": n, "dtype": getattr(self.module, self.dtype), "BytesIO": io.BytesIO}
        if self.is_torch:
            return names | {"torch": self.module, "F": self.module.nn.functional}
        return names | {"np": self.module, "generator": numpy.random.default_rng(0)}

    def get(self, name: str, is_own: bool) -> Any:
        """None if the name is no operand."""
        if name == "lists":
            return self.array("a").tolist()
        if name == "complex":
            return self.array("a") * 1j
        if name == "saved":
            file, array = io.BytesIO(), self.array("a")
            self.module.save(*(array, file) if self.is_torch else (file, array))
            return file.getvalue()
        try:
            return (self.is_torch and self._layer(name)) or self.array(name, is_own)
        except ValueError:
            return None

    def _layer(self, name: str) -> Any:
        torch, dtype = self.module, getattr(self.module, self.dtype)
        kind, *options = name.split("_")
        if name == "loader":
            data = importlib.import_module(f"{self.library}.utils.data")
            return data.DataLoader(data.TensorDataset(self.array("a"), self.array("labels")), 32)
        if options == ["step"]:
            weight = self.array("a", is_own=True)
            weight.grad = self.array("c", is_own=True)
            classes = {each.lower(): each for each in ("SGD", "Adam", "RMSprop", "Adagrad")}
            optimiser = getattr(torch.optim, classes[kind])([weight], lr=1e-3)
            return lambda: optimiser.step() or weight
        torch.manual_seed(0)
        if name == "attention":
            return torch.nn.MultiheadAttention(_WIDTH, 4).to(dtype).requires_grad_(False)
        if kind in ("lstm", "gru", "rnn"):
            layer = getattr(torch.nn, kind.upper() + "Cell" * ("cell" in options))
            settings = {"nonlinearity": options[0]} if kind == "rnn" else {}
            return layer(_WIDTH, _WIDTH, **settings).to(dtype).requires_grad_(False)
        return None
