"""A traced model against the same program run directly in PyTorch."""

import copy
import io
import re
import textwrap
import threading

import numpy as np
import pytest
import torch

import rushlight
from export.exporting import assert_same, reload

pytestmark = pytest.mark.filterwarnings("ignore")

PRELUDE = """
import numpy as np
nn, F = torch.nn, torch.nn.functional

class Reverse(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, grad: -grad)

class ThroughNumpy(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: torch.from_numpy(np.sort(x.detach().numpy())))
    backward = staticmethod(lambda ctx, grad: grad * 3)

table = torch.arange(12.).view(3, 4)
"""


def compile_function(library, body):
    names = {"torch": library}
    body = textwrap.indent(textwrap.dedent(body).strip(), " ")
    exec(f"{PRELUDE}\ndef function(x, i):\n{body}", names)
    return names["function"]


def create_inputs(library, index):
    x = (library.arange(12.0).view(3, 4) * (index + 1.5)).sin()
    return x, library.tensor(index)


def run_with_gradient(library, function, index):
    x, i = create_inputs(library, index)
    argument = x.requires_grad_() * 1
    result = function(argument, i)
    if result.requires_grad:
        weights = library.arange(1.0, result.numel() + 1).view(result.shape)
        (result * weights).sum().backward()
    gradient = library.zeros(3, 4) if x.grad is None else x.grad
    return [result.detach(), argument.detach(), gradient]


def assert_matches_torch(model, body, library=rushlight):
    reference = compile_function(torch, body)
    for index in (2, 1, -1):
        expected = run_with_gradient(torch, reference, index)
        actual = run_with_gradient(library, model, index)
        with library.no_grad():
            actual.append(model(*create_inputs(library, index)))
        compare = assert_same if library is rushlight else torch.testing.assert_close
        compare(actual, [*expected, expected[0]])


PROGRAMS = [
    # Literals.
    "return (x * torch.tensor([10., 20., 30., 40.]) + 1) * torch.tensor([[1.], [2.], [3.]])",
    "return x - x.new_tensor([.485, .456, .406, 1]) + torch.as_tensor([1., 2., 3., 4.])",
    "return x * torch.Tensor([1, 2, 3, 4]) + torch.FloatTensor([2]) + x.new([5.])",
    "return x + torch.tensor([1, 2, 3, 4], dtype=torch.float16) + torch.tensor(1j).imag",
    "return x + torch.tensor(np.arange(4, dtype='f4')) + torch.tensor([np.ones(4, 'f4')])",
    "return x + torch.from_numpy(np.arange(4, dtype='f4')) + torch.as_tensor(np.ones(4, 'f4'))",
    "return torch.tensor([1., 2., 3., 4.]).add_(x[0]) * torch.tensor(np.ones(4, 'f4')).mul_(2)",
    "return torch.asarray(x.detach(), copy=True).add_(1) + x",
    "return x * table",
    "return torch.frombuffer(bytes([1, 2, 3, 4]), dtype=torch.uint8).add_(1) * x",
    # Indices.
    "return x[[2, 0]][:, [1, 3]] + x[[True, False, True], :2] + x[np.array([0, 1]), :2]",
    "x[[0, 2], [1, 3]] = 5; x[True] = x * 2; return x",
    "return x[i] + x[i, 0] + x[:, i].sum() + x[None, ..., i.int()].sum() + table[i]",
    "x[i] = 7; x[0, i] += x[1, 1]; x[i - 1].mul_(2); return x",
    "return x[i, [0, 1]] + x[i[None]][0, 2:]",
    "return x[x > 0]",
    # Grad mode.
    "with torch.no_grad(): s = x * 3\nreturn s * x",
    "with torch.inference_mode(): s = x * 3\nreturn s + x",
    "with torch.no_grad():\n s = x * 3\n with torch.enable_grad(): t = x * s\nreturn t * s",
    "y = x * 2\nwith torch.no_grad(): y.clamp_(-1, 1); y[0] = x[1]\nreturn y * x",
    "with torch.no_grad(): s = x * 3\ns[0] = x[1]\nwith torch.no_grad(): t = s * 2\nreturn s * t",
    "with torch.no_grad(): s = x.float().contiguous()\nreturn s * x",
    "with torch.no_grad(): s = torch.cat([x, x]).chunk(2)[1].max(0).values\nreturn s * x",
    # `.data` and detaching.
    "return x.data * x",
    "y = x * 2; y.data.round_(); return y * x",
    "y = x * 2; y.detach_(); return y * x",
    "return x.data[1:].t() * x[1:].t() + x.data.data.sum()",
    # Aliases and in-place views.
    "y = x * 1; y.unsqueeze_(0); return y.sum(1)",
    "y = x[:, :3] * 1; y.t_(); y.squeeze_(); return y * x[:, 1:]",
    "y = x.to(torch.float32); y.add_(1); return x * 2",
    "return torch.einsum('ii->i', torch.zeros(4, 4)).add_(x[0]) * 2",
    "return torch.broadcast_tensors(x[0], torch.zeros(4))[1].add_(x[0]) * 2",
    "m = torch.zeros(4); F.batch_norm(x, m, torch.ones(4), training=True); return x + m * 2",
]


@pytest.mark.parametrize("body", PROGRAMS)
def test_traced_function_matches_torch(body):
    with rushlight.no_grad():
        model = rushlight.jit.trace(compile_function(rushlight, body), create_inputs(rushlight, 0))
    assert "Ops:" in repr(model)
    assert_matches_torch(model, body)
    assert_matches_torch(reload(model), body)


@pytest.mark.parametrize("body", [body for body in PROGRAMS if re.search(r"no_grad|\[i", body)])
def test_saved_trace_keeps_gradients_in_torch(body):
    model = rushlight.jit.trace(compile_function(rushlight, body), create_inputs(rushlight, 0))
    model.save(file := io.BytesIO())
    assert_matches_torch(torch.export.load(io.BytesIO(file.getvalue())).module(), body, torch)


def test_write_through_data_does_not_count_as_a_version():
    body = "y = x.sigmoid(); y.data.mul_(2); return y"
    model = rushlight.jit.trace(compile_function(rushlight, body), create_inputs(rushlight, 0))
    assert_matches_torch(reload(model), body)


@pytest.mark.parametrize(
    "body",
    [
        "return Reverse.apply(x) * 2",
        "return ThroughNumpy.apply(x) * x",
        "y = x * 2\nif y.requires_grad: y.register_hook(lambda grad: grad * 5)\nreturn y",
    ],
)
def test_python_backward_runs_and_cannot_be_saved(body):
    x, i = create_inputs(rushlight, 0)
    model = rushlight.jit.trace(compile_function(rushlight, body), (x.requires_grad_(), i))
    assert_matches_torch(model, body)
    assert_matches_torch(copy.deepcopy(model), body)
    with pytest.raises(RuntimeError, match=r"custom autograd\.Function or a backward hook"):
        model.save(io.BytesIO())


@pytest.mark.parametrize(
    "body",
    [
        *(f"return x * float({read})" for read in ("i.item()", "bool(i)", "i", "i.tolist()")),
        "return x * float(i.numpy())",
        "return x[:i]",
        "return x[i > 0]",
        "return torch.tensor([i, i])",
        "return x.sum(i)",
        "return torch.add(x, x, out=torch.empty(3, 4))",
        "y = x * 2; y.data = x.round(); return y",
        "y = x * 2; y.set_(x); return y",
        "return torch.autograd.grad(x.requires_grad_().square().sum(), x)[0]",
        "x.requires_grad_(); x.requires_grad_(False); return x",
        "torch.manual_seed(1); return torch.rand(3)",
        "import io; torch.save(table, file := io.BytesIO()); file.seek(0); return torch.load(file)",
        "import pickle; return pickle.loads(pickle.dumps(x))",
        "return torch.from_numpy(np.zeros(4, 'f4')).add_(x[0])",
        "a = np.zeros(4, 'f4'); t = torch.from_numpy(a); y = x + t; a += 1; return y + t",
    ],
)
def test_untraceable_function_raises_error(body):
    with pytest.raises(RuntimeError, match="a trace cannot follow"):
        rushlight.jit.trace(compile_function(rushlight, body), create_inputs(rushlight, 0))


@pytest.mark.parametrize("action", ["x.add_(1)", "views.append(x[0])"])
def test_use_by_another_thread_raises_error(action):
    def function(x):
        views = []
        thread = threading.Thread(target=exec, args=(action, {"x": x, "views": views}))
        thread.start()
        thread.join()
        return x + sum(views)

    with pytest.raises(RuntimeError, match="a trace cannot follow"):
        rushlight.jit.trace(function, rushlight.ones(2))


@pytest.mark.parametrize(
    "count", ["len(y)", "y.shape[0]", "y.size(0)", "y.numel()", "(y.nbytes // 4)"]
)
def test_data_dependent_size_is_checked(count):
    def function(x):
        y = x[x > 0] * 2
        return y.sum() / eval(count)

    traced = rushlight.jit.trace(function, rushlight.tensor([1.0, -1, 2]))
    for model in (traced, reload(traced)):
        assert model(rushlight.tensor([-1.0, 3, 5])).item() == 8
        with pytest.raises(RuntimeError, match=r"shape \[3\], but the traced code read .* \[2\]"):
            model(rushlight.ones(3))


def test_captured_tensors_are_shared():
    layer, array = rushlight.nn.Linear(2, 1, bias=False), np.ones(2, "f4")
    model = rushlight.jit.trace(lambda x: layer(x + rushlight.tensor(array)), rushlight.ones(2))
    rushlight.nn.init.constant_(layer.weight, 3)
    result = model(rushlight.ones(2))
    result.backward()
    assert (result.item(), layer.weight.grad.tolist()) == (12, [[2, 2]])


def test_captured_tensor_is_written_once_per_call():
    total = rushlight.zeros(2)
    model = rushlight.jit.trace(lambda x: total.add_(x) * 2, rushlight.ones(2))
    assert [model(rushlight.ones(2))[0].item() for _ in range(2)] == [2, 4]
    assert total.tolist() == [2, 2]


def test_repeated_example_is_two_inputs():
    x = rushlight.ones(2)
    assert rushlight.jit.trace(lambda a, b: a - b + x, (x, x))(x * 5, x * 2).tolist() == [4, 4]


def test_tracing_changes_no_state():
    network = rushlight.nn.Sequential(
        rushlight.nn.Dropout(inplace=True), rushlight.nn.BatchNorm1d(2)
    )
    x, rng_state = rushlight.ones(9, 2), rushlight.get_rng_state()
    rushlight.jit.trace(network, x)
    assert (x.sum().item(), network[1].num_batches_tracked.item()) == (18, 0)
    assert rushlight.get_rng_state().equal(rng_state)


@pytest.mark.parametrize("is_buffer", [False, True])
def test_reassigned_state_raises_error(is_buffer):
    class Accumulator(rushlight.nn.Module):
        def forward(self, x):
            self.total = self.total + x
            return self.total

    module = Accumulator()
    module.total = rushlight.nn.Buffer(rushlight.zeros(2)) if is_buffer else rushlight.zeros(2)
    with pytest.raises(RuntimeError, match="assigns a new tensor to 'total'"):
        rushlight.jit.trace(module, rushlight.ones(2))


def test_state_written_through_a_composite_is_not_folded():
    class Accumulator(rushlight.nn.Module):
        def forward(self, x):
            rushlight.einsum("ii->i", self.total).add_(x)
            return (self.total * 2).sum() + x

    module = Accumulator()
    module.register_buffer("total", rushlight.zeros(2, 2))
    model = rushlight.jit.trace(module, rushlight.ones(2))
    assert [model(rushlight.ones(2))[0].item() for _ in range(2)] == [5, 9]
