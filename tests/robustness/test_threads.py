"""Threads that share tensors, graphs, generators and models get what one thread gets.

The tensors are large enough for each op to let go of the GIL.
"""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

import rushlight as torch
from rushlight import nn

THREADS, TURNS = 4, 12


@pytest.fixture(autouse=True)
def _a_pool_of_three():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def at_once(work):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda _: work(), range(TURNS)))


@pytest.mark.parametrize(
    "work",
    [
        "(x @ x).tanh().sum(0)",
        "x.t().sort(1).values.cumsum(0).half().softmax(1)",
        "torch.linalg.solve(x.view(16, 100, 100), x.view(16, 100, 100))",
        "x.index_add(0, torch.arange(400) // 7, x)[x > 0.5]",
        "nn.functional.conv2d(x.view(2, 8, 100, 100), x[:8, :72].reshape(8, 8, 3, 3))",
        "torch.autograd.grad(nn.functional.layer_norm(view @ x, [400]).cos().sum(), x)[0]",
        "torch.load(io.BytesIO(saved(x)))",
    ],
)
def test_reading_shared_tensors(work):
    def saved(value):
        torch.save(value, file := io.BytesIO())
        return file.getvalue()

    x = torch.rand(400, 400, requires_grad=True)
    names = {"torch": torch, "nn": nn, "io": io, "saved": saved, "x": x, "view": x[1:]}
    results = at_once(lambda: eval(work, names))
    expected = eval(work, names)
    assert all(torch.equal(result, expected) for result in results)


def test_gradients_add_up_in_a_shared_leaf():
    weight, calls = torch.ones(300, 300, requires_grad=True), []
    weight.register_hook(lambda grad: calls.append(None))
    shared = weight * weight
    at_once(lambda: (shared + weight).backward(torch.ones(300, 300), retain_graph=True))
    assert (weight.grad.unique().tolist(), len(calls)) == ([3 * TURNS], TURNS)


def test_a_shared_generator_gives_each_number_once():
    def draw():
        return torch.rand(20_000, dtype=torch.float64).sum().item()

    torch.manual_seed(0)
    expected = [draw() for _ in range(TURNS)]
    torch.manual_seed(0)
    assert sorted(at_once(draw)) == sorted(expected)


def test_grad_mode_belongs_to_its_thread():
    x = torch.ones(2, requires_grad=True)
    with torch.no_grad():
        assert all(at_once(lambda: (x * 2).requires_grad))
        assert not (x * 2).requires_grad


def test_a_model_runs_while_it_is_changed():
    x = torch.rand(100, 128)
    model = torch.jit.trace(nn.Sequential(nn.Linear(128, 128), nn.GELU()), x)

    @torch.no_grad()
    def work():
        model.to(torch.float32)
        return model(x)

    expected = work()
    assert all(torch.equal(result, expected) for result in at_once(work))
