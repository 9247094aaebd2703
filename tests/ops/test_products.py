import random

import pytest
import torch

import rushlight
from ops.oracle import INEXACT_DTYPES, agree, ours, theirs, threads


def whole_numbers(*shape, dtype=torch.float64):
    """Small enough that every order of summing is exact."""
    generator = torch.Generator().manual_seed(sum(shape))
    parts = torch.randint(-2, 3, (2, *shape), generator=generator)
    return (parts[0] + 1j * parts[1] if dtype.is_complex else parts[0]).to(dtype)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64", *INEXACT_DTYPES])
def test_every_blocking_and_layout(dtype):
    def code(lib, a, b, c):
        by_columns = a.t().contiguous().t(), b.t().contiguous().t()
        return [
            *(left @ right for left in (a, by_columns[0]) for right in (b, by_columns[1].conj())),
            *(a[::2, ::3] @ b[::3], a @ b[:, 0], a[0] @ b, a[0] @ b[:, 0]),
            lib.addmm(c, a[:, :9], b[:9], beta=2, alpha=3),
        ]

    for m, k, n in [(1, 1, 1), (7, 5, 3), (6, 64, 16), (33, 17, 65), (2, 900, 3), (130, 400, 150)]:
        shapes = [(m, k), (k, n), (n,)]
        agree(code, *(whole_numbers(*shape, dtype=getattr(torch, dtype)) for shape in shapes))


@pytest.mark.parametrize(
    "shape", [(1, 300, 700, 200), (1, 1, 300000, 1), (1, 900, 900, 1), (50, 20, 30, 40)]
)
@pytest.mark.parametrize("dtype", [rushlight.float32, rushlight.bfloat16])
def test_results_do_not_depend_on_threads(shape, dtype):
    batch, m, k, n = shape
    a, b = rushlight.randn(batch, m, k, dtype=dtype), rushlight.randn(batch, k, n, dtype=dtype)
    with threads(1):
        alone = a @ b
    with threads(3):
        assert rushlight.equal(a @ b, alone)


def test_a_beta_of_zero_hides_nan():
    a = whole_numbers(3, 3)
    agree(
        lambda lib, a, c: [lib.addmm(c, a, a, beta=0), lib.addmv(c, a, a[0], beta=0)], a, a[0] / 0
    )


def test_out_may_be_an_operand():
    a = whole_numbers(40, 40)
    mine = ours(a)
    assert torch.equal(theirs(rushlight.mm(mine, mine, out=mine)), a @ a)


@pytest.mark.parametrize("seed", range(200))
def test_random_einsum_equations(seed):
    rng = random.Random(seed)
    sizes = {letter: rng.choice([1, 2, 3, 3, 4]) for letter in "abcdE"}
    terms, operands = [], []
    for _ in range(rng.randint(1, 4)):
        letters = rng.choices(list(sizes), k=rng.randint(0, 3))
        own = {letter: 1 if rng.random() < 0.1 else size for letter, size in sizes.items()}
        dots = rng.choice([None, None, [], [2], [3, 1]])
        terms.append("".join(letters) + ("" if dots is None else "..."))
        shape = [own[letter] for letter in letters] + (dots or [])
        operands.append(whole_numbers(*shape).requires_grad_())
    equation = ",".join(terms)
    if rng.random() < 0.7:
        used = sorted(set(equation) & set(sizes))
        equation += (
            "->" + rng.choice(["", "..."]) + "".join(rng.sample(used, rng.randint(0, len(used))))
        )

    def code(lib, *tensors):
        result = lib.einsum(equation, *tensors)
        return [result, lib.autograd.grad(result.square().sum(), tensors)]

    agree(code, *operands)


def test_python_forms():
    def code(lib, a, b):
        return [
            *(lib.einsum("ijk,jkl", [a, b]), lib.einsum(a, [..., 0, 30], b, [0, 30, 1], [1, ...])),
            *(lib.tensordot(a, b), lib.tensordot(a, b, dims=0), lib.tensordot(a, b, ([2], [1]))),
            *(lib.tensordot(a, b, lib.tensor(2)), lib.tensordot(a, b, lib.tensor([[1], [0]]))),
        ]

    agree(code, whole_numbers(2, 3, 4), whole_numbers(3, 4, 5))
