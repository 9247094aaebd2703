"""Seeded random subscripts, for reading, writing and gradients."""

import random

import pytest
import torch

import rushlight
from ops.oracle import agree, ours, threads


def random_item(rng, size):
    """One part of a subscript, as a function of the library."""
    bound = lambda: rng.choice([None, rng.randint(-size - 1, size + 1)])  # noqa: E731
    places = rng.sample(range(size), 2)
    flags = [place in places for place in range(size)]
    plain = [
        rng.randrange(-size, size),
        slice(bound(), bound(), rng.choice([None, 2])),
        slice(None),
    ]
    item = rng.choice([*plain, *plain, None, True, places, flags, size])
    if rng.random() < 0.3:
        item = rng.choice(
            [places, flags, places[0], [[place - size] for place in places], [flags] * size]
        )
        return lambda lib: lib.tensor(item)
    return lambda lib: item


def random_subscript(rng, size, rank):
    items = [random_item(rng, size) for _ in range(rng.randint(1, rank))]
    if rng.random() < 0.4:
        items.insert(rng.randint(0, len(items)), lambda lib: ...)
    return lambda lib: tuple(item(lib) for item in items)


@pytest.mark.parametrize("seed", range(400))
def test_random_subscripts(seed):
    rng = random.Random(seed)
    subscript = random_subscript(rng, 4, 4)
    values = torch.arange(256.0).view(4, 4, 4, 4).permute(rng.sample(range(4), 4)).requires_grad_()

    def code(lib, x):
        key = subscript(lib)
        read, filled, written = x[key], x.clone(), x.clone()
        filled[key] = -1
        written[key] = read * 2
        return [read, filled, written, lib.autograd.grad(read.square().sum() + filled.sum(), x)]

    try:
        values[subscript(torch)]
    except IndexError:
        with pytest.raises(IndexError):
            ours(values)[subscript(rushlight)]
    else:
        agree(code, values)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("width", [1, 4, 300])
def test_long_indices_with_repeats(width, count):
    def code(lib, table, index, rows):
        spread = index.unsqueeze(1).expand(-1, width)
        return [
            *(table[index], table.t().index_select(1, index), table.gather(0, spread)),
            *(table.index_add(0, index, rows), table.scatter_add(0, spread, rows)),
            *(table.index_put([index], rows, accumulate=True), table.index_fill(0, index, -1)),
            *(rows[rows > 6], rows.masked_select(rows > 0), (rows == 3).nonzero()),
            *(index.bincount(), rows.repeat_interleave(index % 3, 0), rows.repeat_interleave(3, 1)),
        ]

    generator, length = torch.Generator().manual_seed(0), 300000 // width
    table, rows = (torch.randint(9, (n, width), generator=generator).float() for n in (500, length))
    with threads(count):
        agree(code, table, torch.randint(500, (length,), generator=generator), rows)


@pytest.mark.parametrize("bad", [5, -6, 2**62, -(2**63), 2**63 - 1])
def test_a_bad_index_is_an_error_and_writes_nothing(bad):
    x, index, ones = rushlight.zeros(5), rushlight.tensor([0, bad]), rushlight.ones(2)
    for call in (
        lambda: x[index],
        lambda: x.gather(0, index),
        lambda: x.index_select(0, index),
        lambda: x.index_put_([index], ones),
        lambda: x.index_add_(0, index, ones),
        lambda: x.index_copy_(0, index, ones),
        lambda: x.index_fill_(0, index, 1),
        lambda: x.scatter_(0, index, ones),
    ):
        with pytest.raises((IndexError, RuntimeError), match=f"index {bad} is out of bounds"):
            call()
    assert x.tolist() == [0] * 5
