"""Seeded random programs of views and in-place writes, run under both libraries."""

import random

import pytest
import torch

import rushlight
from python.comparing import assert_fails_alike, described, programs

PROGRAMS_PER_SEED = 150
PRELUDE = [
    "v0 = (torch.arange(16., dtype=torch.float64).view(4, 4) / 8 - 0.9).requires_grad_()",
    "v1 = torch.linspace(0.5, 2, 4, dtype=torch.float64).requires_grad_()",
    "v2 = v0 * 1.5",
    "v3 = torch.arange(16., dtype=torch.float64).view(4, 4).cos()",
    "v4 = v1.exp()",
]
RESULTS = """
    {a}.t(); {a}[1]; {a}[..., -1]; {a}[1:]; {a}[::2]; {a}[..., :2]; {a}.view(-1); {a}.reshape(-1)
    {a}.unsqueeze(0); {a}.squeeze(); {a}.diagonal(); {a}.unbind()[1]; {a}.split(2)[0]; {a}[None][0]
    {a}.expand(2, *{a}.shape); {a}.detach(); {a}.narrow(0, 1, 2); {a}.view_as({a}); {a}.contiguous()
    {a}.clone(); {a} * {b}; {a} + {b}; {a}.exp(); {a}.sin(); {a}.sum(0); {a}[[0, 1, 0]]
"""
WRITES = """
    {a}.mul_(2); {a}.add_(1); {a}.mul_({b}); {a}.add_({b}); {a}.copy_({b}); {a}.zero_(); {a}.sin_()
    {a}.tanh_(); {a}.clamp_(-0.55, 0.55); {a}.masked_fill_({a} > 0.3, 0.1); {a}.relu_(); {a}[0] = 3
    {a}[0] = {b}; {a}[..., 1] *= {b}.sum(); {a}[{a} > 0.6] = 0; {a}[[1, 0]] += 1; {a}.fill_(0.7)
    without_grad(lambda: {a}.mul_(0.5)); without_grad(lambda: {a}[0]).mul_(2)
"""


def _choices(table):
    return [part.strip() for line in table.strip().splitlines() for part in line.split(";")]


def _names(library):
    return {"torch": library, "without_grad": lambda step: library.no_grad()(step)()}


def _outcome(names, line):
    try:
        exec(line, names)
    except (RuntimeError, IndexError, ValueError):
        return "refused"
    return described([value for name, value in names.items() if name[0] == "v"])


def _overlaps(names, a, b):
    """PyTorch's result is undefined where it cannot tell that an operand overlaps the target."""
    first, second = names[a], names[b]
    return first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr()


def _run_a_program(chance):
    ours, theirs, lines = _names(rushlight), _names(torch), []

    def step(line):
        lines.append(line)
        expected = _outcome(theirs, line)
        assert _outcome(ours, line) == expected, "\n".join(lines)
        return expected != "refused"

    for line in PRELUDE:
        step(line)
    variables = [line[:2] for line in PRELUDE]
    for _ in range(chance.randint(2, 12)):
        a, b = chance.choice(variables[-4:]), chance.choice(variables)
        if chance.random() < 0.55:
            name = f"v{len(variables)}"
            if step(f"{name} = {chance.choice(_choices(RESULTS)).format(a=a, b=b)}"):
                variables.append(name)
            continue
        if _overlaps(theirs, a, b) or 0 in theirs[a].stride():
            continue
        # PyTorch takes a view whose base has gained a history for a leaf, until it is looked at.
        step(f"{a}.grad_fn")
        # It may also have written before it refuses, so the two states can differ from there.
        if not step(chance.choice(_choices(WRITES)).format(a=a, b=b)):
            return
    terms = (
        f"({name} * {i + 1}).cos().sum()" for i, name in enumerate(chance.sample(variables, 3))
    )
    if step(f"({' + '.join(terms)}).backward()"):
        step("v_grads = [v0.grad, v1.grad]")


@programs(
    """
    x.expand(2, 4).add_(1)
    x.expand(2, 4).copy_(torch.ones(2, 4))
    x[1:].add_(x[:-1])
    x[1:].copy_(x[:-1])
    torch.neg(x[1:], out=x[:-1])
    """,
    setup="x = torch.arange(4.)",
)
def test_overlapping_writes_are_refused(program):
    assert_fails_alike(program)


def test_a_tensor_can_be_its_own_operand_in_place():
    x = rushlight.tensor([2.0, 3.0], requires_grad=True)
    y = x * 1
    y.mul_(y).sum().backward()
    assert x.grad.tolist() == [4, 6]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(20))
def test_values_gradients_and_refusals_agree(seed):
    chance = random.Random(seed)
    for _ in range(PROGRAMS_PER_SEED):
        _run_a_program(chance)
