"""Ways to make an argument wrong."""

from dataclasses import replace

import numpy as np

from codegen.registry.signature import DTYPE_NAMES, Kind
from robustness.operands import DEFAULT, Device, DType, Tensor

SMALL = (0, 0, 1, 1, 2, 3, 4, 5, 7, 33, 64, 65, -1, -1, -2, -3, -5, -65)
HUGE = (2**31 - 1, 2**31, 2**32, 2**32 + 1, 2**40, 2**61, 2**62, 2**63 - 1, -(2**31), -(2**63))
FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-300, 1e10, -1e10, 1e19, 1e300, np.inf, -np.inf, np.nan)
TEXTS = ("", "none", "\0", "%s%n", "é", "ij,jk->", "...,...->...", "ii->iii", "a" * 70, "mean")


def _integer(chance):
    return chance.choice(HUGE if chance.random() < 0.3 else SMALL)


def _sizes(chance, sizes):
    sizes, place = list(sizes), chance.randrange(len(sizes) + 1)
    match chance.randrange(6):
        case 0:
            del sizes[place - 1 : place]
        case 1:
            sizes.insert(place, chance.randrange(3))
        case 2:
            sizes = [chance.randrange(5) for _ in range(chance.randrange(6))]
        case _ if sizes:
            sizes[place - 1] = chance.choice(
                (0, 1, abs(sizes[place - 1] - 1), sizes[place - 1] + 1)
            )
    return sizes


def _step(chance, sizes):
    """An op that gives a tensor an unusual layout, rank or size."""
    rank, dim = len(sizes), chance.randrange(len(sizes) or 1)
    wide = [chance.choice(HUGE[:8]) if d == dim else size for d, size in enumerate(sizes)]
    hollow = [0 if d == (dim + chance.choice((1, -1))) % rank else s for d, s in enumerate(wide)]
    return chance.choice(
        [
            ("transpose.int", dim, -1),
            ("slice.Tensor", dim, 1, None, chance.choice((1, 2, 2**62))),
            ("as_strided", sizes, [chance.randrange(2) for _ in sizes]),
            ("as_strided", sizes, [chance.choice(HUGE[:8]) if s < 2 else 1 for s in sizes]),
            ("as_strided", wide, [0] * rank),
            ("as_strided", hollow, [1] * rank, chance.choice((0, 2**40, 2**62))),
            ("reshape", [1] * (chance.choice((7, 63, 64)) - rank) + sizes),
            ("conj",),
            ("_neg_view",),
        ]
    )


def _tensor(chance, tensor, others):
    elements = tensor.elements
    match chance.randrange(10):
        case 0 | 1:
            return replace(tensor, dtype=DType(chance.choice(DTYPE_NAMES)))
        case 2 | 3 | 4:
            return replace(tensor, elements=np.resize(elements, _sizes(chance, elements.shape)))
        case 5 | 6 if elements.size:
            is_whole = elements.dtype.kind in "biu"
            changed = elements.astype(np.int64 if is_whole else elements.dtype)
            where = chance.choice((slice(None), chance.randrange(elements.size)))
            changed.flat[where] = _integer(chance) if is_whole else chance.choice(FLOATS)
            return replace(tensor, elements=changed)
        case 7 if others:
            other = chance.choice(others)
            step = _step(chance, list(other.elements.shape))
            return chance.choice((other, replace(other, source=other, steps=(step,))))
    return replace(tensor, steps=(*tensor.steps, _step(chance, list(elements.shape))))


def _item(chance, kind, value, others):
    match kind:
        case Kind.TENSOR:
            usual = chance.choice([*others, Tensor(np.ones(3))])
            return _tensor(chance, value if isinstance(value, Tensor) else replace(usual), others)
        case Kind.INT:
            is_near = type(value) is int and abs(value) < 2**31 and chance.random() < 0.3
            return value + chance.choice((-1, 1)) if is_near else _integer(chance)
        case Kind.FLOAT:
            return chance.choice(FLOATS)
        case Kind.SCALAR:
            return chance.choice((_integer(chance), chance.choice(FLOATS), True, 1j))
        case Kind.BOOL:
            return chance.random() < 0.5
        case Kind.STR:
            text = value if isinstance(value, str) else ""
            return chance.choice((*TEXTS, *["".join(chance.choices(text, k=len(text)))] * 5))
        case Kind.DTYPE:
            return DType(chance.choice(DTYPE_NAMES))
        case Kind.DEVICE:
            return Device(chance.randrange(2), chance.choice((-128, -1, 0, 127)))
    return chance.randrange(-1, 5)


def spoiled(chance, type_, value, others):
    """`others` are the call's tensors, whose memory the result may share."""
    if chance.random() < 0.04:
        return chance.choice((None, DEFAULT, 1, 0.5, "", [], [None], *others[:1]))
    if not type_.is_list:
        return _item(chance, type_.kind, value, others)
    items = list(value) if isinstance(value, list) else [1] * (type_.size or 1)
    place = chance.randrange(len(items) + 1)
    match chance.randrange(10):
        case 0:
            return items[:place]
        case 1:
            return items * chance.choice((2, 70))
        case 2:
            return [_item(chance, type_.kind, None, others)] * len(items)
        case 3:
            items.insert(place, _item(chance, type_.kind, None, others))
        case _ if items:
            items[place - 1] = _item(chance, type_.kind, items[place - 1], others)
    return items
