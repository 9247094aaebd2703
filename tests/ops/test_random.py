"""A seed gives PyTorch's numbers, and leaves the stream where PyTorch leaves it."""

import pytest
import torch

import rushlight
from ops.oracle import INEXACT_DTYPES, REAL_DTYPES, agree, ours, theirs, threads

LENGTHS = [0, 1, 15, 16, 17, 623, 1025, 100003]


def seeded(draw, *arguments, **options):
    def code(lib, *given):
        lib.manual_seed(7)
        return [draw(lib, *given), lib.randint(1000, [3]).tolist()]

    for count in (1, 3):
        with threads(count):
            agree(code, *arguments, **options)


@pytest.mark.parametrize("dtype", INEXACT_DTYPES)
@pytest.mark.parametrize("name", ["rand", "randn"])
def test_real_streams(name, dtype):
    for length in LENGTHS:
        seeded(
            lambda lib, n: getattr(lib, name)(n, dtype=getattr(lib, dtype)),
            length,
            exact=name == "rand",
        )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_fills_follow_memory_order(dtype):
    model = torch.empty(9, 8, dtype=getattr(torch, dtype))
    for fill in (
        lambda x: x.uniform_(-2, 3),
        lambda x: x.normal_(1, 2),
        lambda x: x.exponential_(2),
        lambda x: x.random_(5, 99),
        lambda x: x.bernoulli_(0.3),
    ):
        seeded(
            lambda lib, x, f: [f(x.clone()), f(x.clone().t()), f(x.clone()[::2, 1:4])],
            model,
            fill,
            exact=False,
        )


@pytest.mark.parametrize("dtype", ["bool", *REAL_DTYPES])
def test_integers_over_the_whole_dtype(dtype):
    model = torch.empty(700, dtype=getattr(torch, dtype))
    seeded(
        lambda lib, x: [x.clone().random_(), x.clone().random_(1, None), lib.randint_like(x, 2)],
        model,
    )


@pytest.mark.parametrize("high", [1, 10, 2**28 - 1, 2**28, 2**32 + 1, 2**63 - 1])
def test_randint(high):
    seeded(lambda lib: [lib.randint(high, [70000]), lib.randint(-high, high, [5])])


def test_randperm():
    for length in LENGTHS:
        seeded(lambda lib, n: lib.randperm(n), length)


def test_distributions_with_tensor_parameters():
    p = torch.rand(30, 20, generator=torch.Generator().manual_seed(0))
    seeded(lambda lib, p: [p.bernoulli(), p.t().bernoulli(), p.double().bernoulli()], p)
    seeded(lambda lib, p: [p.multinomial(1), p.multinomial(5), p[0].multinomial(50, True)], p)
    seeded(
        lambda lib, p: [lib.normal(p, 2.0), lib.normal(1.0, p), lib.normal(p, p[0])], p, exact=False
    )
    seeded(
        lambda lib, p: [lib.rand_like(p.t()), lib.randn_like(p), lib.randn_like(p.t())],
        p,
        exact=False,
    )


@pytest.mark.parametrize("replacement", [False, True])
def test_multinomial_never_draws_a_weight_of_zero(replacement):
    weights = rushlight.tensor([0, 1e-3, 0, 5, 0]).expand(20000, 5)
    assert weights.multinomial(2, replacement).unique().tolist() == [1, 3]


def test_states_pass_between_the_libraries():
    mine, other = rushlight.Generator().manual_seed(3), torch.Generator()
    rushlight.randn(3, generator=mine)
    other.set_state(theirs(mine.get_state()))
    torch.testing.assert_close(
        theirs(rushlight.randn(4, generator=mine)), torch.randn(4, generator=other)
    )
    torch.rand(1000, generator=other)
    mine.set_state(ours(other.get_state()))
    assert rushlight.rand(5, generator=mine).tolist() == torch.rand(5, generator=other).tolist()


def test_a_damaged_state_is_refused():
    state = rushlight.Generator().get_state()
    for damaged in (state[:-1], state.int(), rushlight.full_like(state, 255)):
        with pytest.raises((RuntimeError, TypeError)):
            rushlight.Generator().set_state(damaged)
