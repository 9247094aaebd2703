"""Turns a sample into the same arguments for PyTorch and for Rushlight."""

import functools
import re
import zlib
from dataclasses import dataclass, replace

import torch
from torch.utils._pytree import tree_map

from codegen.registry.signature import DTYPE_NAMES, SYMBOLS
from mirror import Copier, is_inexact, widened
from registry.samples import SAMPLES, Sample

LAYOUTS = ("contiguous", "strided", "transposed", "conjugated")
_CONSTANTS = {name: getattr(torch, name) for names in SYMBOLS.values() for name in names}
_CONSTANTS |= {"inf": torch.inf, "nan": torch.nan}
_SPECIAL_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -3.0, 1e-3, 50.0, torch.inf, -torch.inf, torch.nan]


class _Makers:
    """The functions that a sample can call. A tensor needs a gradient unless it is detached."""

    def __init__(self, dtype, layout, seed):
        self.dtype, self.layout = dtype, layout
        self.generator = torch.Generator().manual_seed(seed)

    def _laid_out(self, values):
        if self.layout == "strided":
            values = torch.stack([torch.ones_like(values), values], -1)[..., 1]
        elif self.layout == "transposed":
            order = list(reversed(range(values.ndim)))
            values = values.permute(order).contiguous().permute(order)
        elif self.layout == "conjugated":
            values = values.conj_physical().conj()
        return values.detach().requires_grad_(is_inexact(values.dtype))

    def _integers(self, low, high, shape):
        return torch.randint(low, high, shape, generator=self.generator)

    def t(self, *shape):
        """Either sign, and no integer zero, so that it can be a divisor."""
        if self.dtype is torch.bool:
            return self.mask(*shape)
        if is_inexact(self.dtype):
            values = torch.empty(shape, dtype=self.dtype).uniform_(-2, 2, generator=self.generator)
        else:
            signs = self._integers(0, 2, shape) * 2 - 1 if self.dtype.is_signed else 1
            values = (self._integers(1, 10, shape) * signs).to(self.dtype)
        return self._laid_out(values)

    def coarse(self, *shape):
        """So few distinct values that there are zeros and ties, and sums are exact."""
        halves = self._integers(-4 * self.dtype.is_signed, 5, shape)
        return self._laid_out((halves / 2 if is_inexact(self.dtype) else halves).to(self.dtype))

    def special(self):
        if is_inexact(self.dtype):
            return self._laid_out(torch.tensor(_SPECIAL_FLOATS, dtype=self.dtype))
        return self._laid_out(torch.tensor([0, 1, -1, 2, 7, 127, -100]).to(self.dtype))

    def distinct(self, *shape):
        """No ties, whose order PyTorch leaves open."""
        order = torch.randperm(torch.Size(shape).numel(), generator=self.generator)
        return self._laid_out(order.view(shape).to(self.dtype))

    def _near_identity(self, shape):
        order, dtype = shape[-1], torch.promote_types(self.dtype, torch.float64)
        noise = torch.rand(*shape, order, dtype=dtype, generator=self.generator)
        return torch.eye(order) + noise / (4 * order)

    def invertible(self, *shape):
        """Well-conditioned square matrices, whose order is the last of `shape`."""
        return self._laid_out(self._near_identity(shape).flip(-1).to(self.dtype))

    def definite(self, *shape):
        """The same, but Hermitian and positive-definite."""
        matrices = self._near_identity(shape)
        return self._laid_out((matrices + matrices.mH).to(self.dtype))

    def index(self, limit, *shape):
        return self._laid_out(self._integers(0, limit, shape))

    def mask(self, *shape):
        return self._laid_out(self._integers(0, 2, shape).bool())


@dataclass(frozen=True)
class Case:
    sample: Sample
    dtype: str
    layout: str
    values: dict

    def arguments(self, library, tracks=False):
        """Fresh copies, by name. With `tracks`, those that can have a gradient need one."""
        return Copier(library, tracks)(self.values)

    def in_double_precision(self):
        return Case(self.sample, self.dtype, self.layout, tree_map(widened, self.values))

    def __str__(self):
        return f"{self.sample} [{self.dtype}, {self.layout}]"


@functools.cache
def _compiled(sample_text):
    return compile(sample_text, "<sample>", "eval")


def _case(sample, dtype, layout):
    makers = _Makers(getattr(torch, dtype), layout, zlib.crc32(str(sample).encode()))
    names = {name: getattr(makers, name) for name in dir(makers) if not name.startswith("_")}
    names |= _CONSTANTS
    values = {name: eval(_compiled(text), names) for name, text in sample.arguments.items()}
    return Case(sample, dtype, layout, values)


def cases_of(op, dtypes=DTYPE_NAMES):
    """Each sample in each dtype: contiguous, and in other layouts that change from case to case."""
    for number, sample in enumerate(SAMPLES[op]):
        for turn, dtype in enumerate(name for name in dtypes if name in sample.dtypes):
            layouts = [LAYOUTS[0], LAYOUTS[1 + (number + turn) % 2]]
            if dtype == "float32":
                layouts = LAYOUTS[:3]
            elif dtype == "complex128":
                layouts.append(LAYOUTS[3])
            for layout in layouts:
                try:
                    case = _case(sample, dtype, layout)
                except (RuntimeError, TypeError):
                    # Such as `t(3).abs()` in bool.
                    if dtype == "float64":
                        raise
                    continue
                yield case


def cases_with_ties(op):
    """Each sample with a few distinct values, to reach the subgradients at ties and bounds."""
    for sample in SAMPLES[op]:
        if sample.has_gradients and "float64" in sample.dtypes:
            texts = {n: re.sub(r"(?<![\w.])t\(", "coarse(", t) for n, t in sample.arguments.items()}
            yield _case(replace(sample, arguments=texts, is_smooth=False), "float64", "contiguous")
