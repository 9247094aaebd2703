"""Programs of kinds that tensor libraries tend to get wrong."""

import json
from pathlib import Path

import pytest

import rushlight
from python.comparing import assert_agrees, programs

LINES = Path(__file__).with_name("hard_cases.jsonl").read_text().splitlines()
CASES = {case["id"]: f"{case['code']}\nresult" for case in map(json.loads, LINES)}


@pytest.mark.parametrize("program", CASES.values(), ids=CASES)
def test_listed_case(program):
    assert_agrees(program)


@programs(
    """
    a, b = leaf(2, 1, 3), leaf(4, 1); torch.where(a > b, a, b).pow(2).sum().backward(); a.grad, b.grad
    a, b = leaf(), leaf(0, 3); (a * b).sum().backward(); a.grad, b.grad
    a = leaf(3, 2); i = torch.tensor([2, 2, 0, 2]); (a[i, i % 2].sum() + a.index_select(0, i).sum() + a.gather(0, i.view(2, 2)).sum()).backward(); a.grad
    a = leaf(4); b = a * 2; b[1:3].clamp_(max=3).mul_(a[:2]); b.masked_fill_(b > 5, 0).sum().backward(); a.grad
    a = torch.tensor([-1e4, -100., 0., 100., 1e4], requires_grad=True); (a.tanh() + a.sigmoid() + a.logaddexp(a * 0)).sum().backward(); a.grad
    a = torch.tensor([[-1e4, 0., 1e4]], requires_grad=True); (a.logsumexp(1) + a.log_softmax(1)[0, 0] + a.softmax(1)[0, 1]).sum().backward(); a.grad
    a = torch.zeros(3, requires_grad=True); (a.norm() + a.std() + a.abs().sum() + a.prod() + a.pow(0).sum()).backward(); a.grad
    a = torch.tensor([-7, 7, -128], dtype=torch.int8); a // -2, a % -2, a.fmod(2), a.div(2, rounding_mode="trunc"), a // -1
    a = torch.tensor([-2**63]); a // -1, a % -1, a.abs(), a >> 70, a << 70
    a = torch.tensor([-7.5, 7.5, 0., torch.inf]); a // 2, a % -2, a // 0, a % torch.inf
    a = torch.tensor([1., torch.nan, 3.]); a.max(), a.argmin(), a.sort(), a.median(), a.clamp(0, 2), a.relu(), a.cumsum(0)
    a = torch.arange(5.) + 1e4; a.var(), a.std(), (a.double() * 1e5).var()
    a = torch.tensor(2**53 + 1); a + 1, a == 2**53, a.max(), (a * torch.ones(3, dtype=torch.int64)).sum()
    """,
    setup="leaf = lambda *s: torch.arange(1., math.prod(s) + 1).view(s).requires_grad_()",
)
def test_others_of_those_kinds(program):
    assert_agrees(program)


@pytest.mark.parametrize("shape", [(3_000_000,), (2_000_000, 3), (3, 2_000_000), (2, 500_000, 5)])
def test_long_float32_sums_stay_accurate(shape):
    x, dim = rushlight.full(shape, 0.7), shape.index(max(shape))
    length, element = shape[dim], x.flatten()[0].item()
    for total in (x.sum(dim), x.mean(dim) * length, x.cumsum(dim).select(dim, -1)):
        assert total.flatten()[0].item() == pytest.approx(length * element, rel=1e-6)
    assert x.norm(dim=dim).flatten()[0].item() == pytest.approx(length**0.5 * element, rel=1e-6)
    assert x.softmax(dim).flatten()[0].item() == pytest.approx(1 / length, rel=1e-6)


@pytest.mark.parametrize("link", ["y + x", "y.view(1)", "y.clone().mul_(x)", "y.exp() * 0 + y"])
def test_a_long_graph_runs_backward_and_is_freed(link):
    assert_agrees(f"""
        y = x = torch.ones(1, requires_grad=True)
        for _ in range(3): y = {link}
        y.backward(); x.grad
    """)
    names = {"x": rushlight.ones(1, requires_grad=True)}
    exec(f"y = x\nfor _ in range(200_000): y = {link}\ny.backward(retain_graph=True)\ndel y", names)
    assert names["x"].grad.item() >= 1


def test_more_elements_than_an_int32_counts():
    count = 2**31 + 70
    x = rushlight.zeros(count, dtype=rushlight.uint8)
    x[-3] = 5
    x.add_(1)
    assert (x.sum().item(), x.argmax().item(), x.max().item()) == (count + 5, count - 3, 6)
    assert x.view(2, -1).sum(1).tolist() == [count // 2, count // 2 + 5]
    assert x[rushlight.tensor([count - 3, 0])].tolist() == [6, 1]
    assert x.sub_(1).view(rushlight.bool).nonzero().tolist() == [[count - 3]]
