"""What a loaded model computes."""

import concurrent.futures
import copy
import io
import random
from collections import namedtuple

import pytest
import torch
from torch import nn
from torch.export import Dim

import rushlight
from export.exporting import Function, assert_runs_alike, assert_same, loaded
from mirror import Copier

pytestmark = pytest.mark.filterwarnings("ignore")


def ours(value):
    return Copier(rushlight)(value)


@pytest.fixture(params=["as exported", "decomposed"])
def export(request):
    def run(module, *args, dynamic_shapes=None, **kwargs):
        program = torch.export.export(module, args, kwargs, dynamic_shapes=dynamic_shapes)
        return program.run_decompositions() if request.param == "decomposed" else program

    return run


class Everything(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.tied = nn.Linear(3, 3), nn.Linear(3, 3, bias=False)
        self.tied.weight = self.first.weight
        self.register_buffer("calls", torch.zeros(()))
        self.register_buffer("unsaved", torch.rand(3), persistent=False)
        self.constant = torch.rand(3)

    def forward(self, x, factor, *, extra):
        self.calls += 1
        with torch.no_grad():
            frozen = self.tied(x) * self.unsaved + self.constant
        with torch.autocast("cpu", dtype=torch.bfloat16):
            narrow = self.first(x)
        chosen = torch.cond(x.sum() > 0, lambda v: v + 1, lambda v: v - 1, (x,))
        scaled = frozen * (x.shape[0] // 2) / x.shape[0] ** 0.5
        parts = [narrow.max(0)[0], extra["u"][1] * self.calls, x.shape[0], chosen.split(2, 1)[1]]
        return {"y": (scaled, None, factor), "z": parts, "positive": x[x > 0] * float("inf")}


def test_every_kind_of_input_output_and_state(export):
    batch = Dim("batch", min=4, max=99)
    shapes = {"x": {0: batch}, "factor": None, "extra": {"u": [None, {0: 2 * batch}]}}
    extra = {"u": [torch.ones(1), torch.ones(12)]}
    program = export(Everything(), torch.ones(6, 3), 4, extra=extra, dynamic_shapes=shapes)
    model, reference = loaded(program), program.module()
    for size, sign in ((5, 1), (9, -1)):
        x, extra = torch.rand(size, 3) * sign + 0.1, {"u": [torch.ones(1), torch.rand(2 * size)]}
        assert_runs_alike(model, reference, x, 4, extra=extra)
    assert model.calls.item() == 4
    assert model.tied.weight is model.first.weight
    result = model(ours(x), 4, ours(extra))
    assert result["y"][0].requires_grad == reference(x, 4, extra=extra)["y"][0].requires_grad
    assert result.z[0].requires_grad
    assert result[2] is result["positive"]


def test_writes_to_an_input_reach_the_caller(export):
    program = export(Function(lambda _, x: x.mul_(2)[0].add_(1) * 3), torch.ones(2, 5000))
    x = rushlight.ones(2, 5000)
    assert loaded(program)(x)[0] == 9
    assert x[:, 0].tolist() == [3, 2]


def test_constants_that_are_written_or_returned_are_made_anew(export):
    def forward(self, x):
        total = torch.ones(5000).type_as(x)
        total += x
        return total, self.table.t() * 2, torch.arange(3)

    model = loaded(export(Function(forward, table=torch.ones(2, 2)), torch.ones(5000)))
    with rushlight.no_grad():
        for _ in range(2):
            results = model(rushlight.ones(5000))
            assert [result.sum().item() for result in results] == [10000, 8, 3]
            for result in results:
                result.zero_()


def test_random_numbers_are_not_folded(export):
    model = loaded(export(Function(lambda _, x: x + torch.rand(9).exp()), torch.ones(9)))
    assert not model(rushlight.ones(9)).equal(model(rushlight.ones(9)))


STEPS = """
    a + b; a * b; a - row; a * 0.5; a.tanh(); a.sigmoid() * b; a.relu(); torch.where(a > b, a, row)
    a.clone().add_(b); a.cos().mul_(row).relu_(); a.pow(2).clamp(0, 2); a * column; self.linear(a)
    a.t().t() + b; a.view(-1).sin().view(a.shape); a.softmax(1); a - a.mean(); a.flip(0) + b
    a.half().float() + 1; (a > 0) * b; a.roll(1, 1); a * b[0]; a * b[0, 0]; a + a.max()
    write_first_row(a * 2, b); a.double().sin().float(); a @ self.square
"""


def write_first_row(target, source):
    target[0] += source[1]
    return target * 2


@pytest.mark.parametrize("seed", range(12))
def test_fused_chains_give_what_single_ops_do(seed):
    chance = random.Random(seed)
    choices = [step.strip() for line in STEPS.strip().splitlines() for step in line.split(";")]
    steps = [(chance.choice(choices), chance.randrange(99)) for _ in range(25)]
    width = chance.choice([64, 100, 700])

    def forward(self, x):
        values = [x, x + 1]
        for step, other in steps:
            names = {"a": values[-1], "b": values[other % len(values)], "self": self}
            names |= {"row": self.row, "column": x[:, :1]}
            values.append(eval(step, globals(), names))
        return values[-1], values[len(values) // 2]

    members = {"row": torch.rand(width), "square": torch.randn(width, width) / width}
    module = Function(forward, linear=nn.Linear(width, width), **members)
    x = torch.randn(chance.choice([7, 70, 230]), width)
    model = loaded(torch.export.export(module, (x,)))
    with rushlight.no_grad():
        fused = model(ours(x))
    # A step through half precision magnifies the last bit of the product before it.
    assert_same(fused, module(x), rtol=2e-3, atol=2e-3)


def small_network():
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Dropout(0.5)),
        *(nn.Linear(128, 70), nn.GELU(), nn.Linear(70, 70)),
    )


def test_fine_tuning_and_saving(export, tmp_path):
    x = torch.randn(4, 3, 6, 6)
    program, path = export(small_network().eval(), x), tmp_path / "model.pt2"
    torch.export.save(program, path)
    model, reference = rushlight.jit.load(path), program.module()
    before = path.read_bytes()
    for _ in range(2):
        assert_runs_alike(model, reference, x)
        for library, module in ((rushlight, model), (torch, reference)):
            optimiser = library.optim.SGD(module.parameters(), lr=0.5)
            optimiser.zero_grad()
            module(Copier(library)(x)).square().mean().backward()
            optimiser.step()
    assert path.read_bytes() == before
    model.save(path)
    for other in (model, rushlight.export.load(path).module(), copy.deepcopy(model)):
        assert_runs_alike(other, reference, x)
    assert_runs_alike(model, torch.export.load(path).module(), x)


@pytest.mark.parametrize(
    "change",
    [
        "layer.weight.data.mul_(2)",
        "layer.weight.data = layer.weight.data * 2",
        "layer.weight.detach()[0].zero_()",
        "layer.weight.data = layer.weight.data.view(128, 70).t()",
        "layer.weight = library.nn.Parameter(layer.weight.detach() * 2)",
        "module.load_state_dict({k: v * 2 for k, v in module.state_dict().items()})",
        "module.get_submodule('1').running_mean.add_(1)",
    ],
)
def test_prepared_weights_follow_every_change(change):
    reference, x = small_network().eval(), torch.randn(4, 3, 6, 6)
    model = loaded(torch.export.export(reference, (x,)))
    assert_runs_alike(model, reference, x)
    for library, module in ((rushlight, model), (torch, reference)):
        exec(change, {"library": library, "module": module, "layer": module.get_submodule("5")})
    assert_runs_alike(model, reference, x)


@pytest.mark.parametrize("mmap", [False, True])
def test_writes_through_numpy_are_seen(tmp_path, mmap):
    reference, x = nn.Linear(80, 80), torch.randn(4, 80)
    torch.export.save(torch.export.export(reference, (x,)), tmp_path / "model.pt2")
    model = rushlight.jit.load(tmp_path / "model.pt2", mmap=mmap)
    arrays = [module.weight.detach().numpy() for module in (model, reference)]
    for _ in range(2):
        assert_runs_alike(model, reference, x)
        for array in arrays:
            array *= 2


def test_many_threads_share_a_model():
    reference, inputs = small_network().eval(), torch.randn(64, 4, 3, 6, 6)
    model = loaded(torch.export.export(reference, (inputs[0],)))
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        results = list(pool.map(rushlight.no_grad()(model), ours(inputs)))
    assert_same(results, [reference(x) for x in inputs])


@pytest.mark.parametrize("exported_mode", [False, True])
def test_train_and_eval_rewrite_the_flags(exported_mode):
    reference, x = small_network().train(exported_mode), torch.randn(4, 3, 6, 6)
    model = loaded(torch.export.export(reference, (x,)))
    assert model.training is exported_mode
    assert not model.train()(ours(x)).equal(model(ours(x)))
    for _ in range(2):
        reference.train()(x)
    state = model.state_dict()
    assert_same(state["1.running_var"], reference[1].running_var)
    assert_runs_alike(model.eval(), reference.eval(), x)
    assert state["1.num_batches_tracked"] == 2 * exported_mode


@pytest.mark.parametrize("layer", [nn.Dropout(), nn.BatchNorm1d(3)])
def test_a_mode_that_the_export_lost_is_an_error(layer):
    model = loaded(torch.export.export(layer.eval(), (torch.ones(2, 3),)).run_decompositions())
    with pytest.raises(RuntimeError, match="one mode only"):
        model.train()
    assert not model.eval().training


@pytest.mark.parametrize("name", ["float64", "float16"])
def test_conversion_retargets_the_graphs_dtypes(export, name):
    def forward(self, x):
        mask = torch.full((70,), torch.finfo(x.dtype).min, dtype=x.dtype) * (torch.arange(70) > 9)
        return (self.linear(x) + mask).softmax(1) @ torch.eye(70, dtype=x.dtype)

    module, x = Function(forward, linear=nn.Linear(70, 70)), torch.randn(3, 70)
    model = loaded(export(module, x)).to(getattr(rushlight, name))
    assert_runs_alike(model, module.to(getattr(torch, name)), x.to(getattr(torch, name)))
    with pytest.raises(RuntimeError, match=f"must be {name}"):
        model(ours(x))


def test_a_named_tuple_goes_in_and_out():
    pair = namedtuple("Pair", "low high")
    torch.utils._pytree._register_namedtuple(pair, serialized_type_name="tests.Pair")
    module, x = Function(lambda _, p: pair(p.high, p.low + 1)), pair(torch.ones(2), torch.zeros(3))
    program = torch.export.export(module, (x,))
    program.example_inputs = None  # A local class cannot be pickled.
    assert_runs_alike(loaded(program), lambda p: module(pair(*p)), tuple(x))


def test_an_input_may_have_attributes():
    x = rushlight.ones(2)
    x.note = object()
    assert rushlight.jit.trace(rushlight.nn.Tanh(), x)(x).equal(x.tanh())


def test_a_trace_loads_in_both_libraries():
    class Network(rushlight.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = rushlight.nn.Sequential(rushlight.nn.Linear(3, 80), rushlight.nn.ReLU())
            self.offset = rushlight.rand(80)

        def forward(self, x, extra, scale):
            y = self.layers(x) * scale + self.offset + self.layers[0].bias.data
            y[0] = 1
            return {
                "parts": y.chunk(2),
                "best": y.max(1).indices,
                "rows": y[extra["rows"]].double(),
            }

    network, x, rows = Network(), torch.randn(4, 3), {"rows": torch.tensor([2, 0])}
    traced, file = rushlight.jit.trace(network, (ours(x * 0), ours(rows), 0.5)), io.BytesIO()
    rushlight.jit.save(traced, file)
    reference = torch.export.load(io.BytesIO(file.getvalue())).module()
    for model in (network, traced, rushlight.jit.load(io.BytesIO(file.getvalue()))):
        assert_runs_alike(model, reference, x, rows, 0.5)
    with pytest.raises(RuntimeError, match=r"x must be float32\[4, 3\], but got float32\[5, 3\]"):
        traced(rushlight.ones(5, 3), ours(rows), 0.5)


@pytest.mark.parametrize("seed", range(16))
def test_packed_convolutions_give_what_plain_ones_do(seed):
    chance = random.Random(seed)
    inputs, outputs = chance.choice([16, 48, 61, 256]), chance.choice([32, 70, 144, 256])
    settings = {"kernel_size": 3, "padding": (seed % 3, 1)}
    if seed % 2:
        settings = {
            name: (chance.randint(least, most), chance.randint(least, most))
            for name, least, most in (("kernel_size", 1, 4), ("stride", 1, 3), ("dilation", 1, 2))
        } | {"padding": (chance.randrange(3), chance.randrange(3))}

    def forward(self, x):
        y = self.norm(self.first(x)).relu()
        pooled = nn.functional.max_pool2d(y, 3, 2, 1, return_indices=True)[0]
        return y, (self.second(y) + y).tanh() * self.row, y.view(len(y), -1), pooled

    first = nn.Conv2d(inputs, outputs, **settings, bias=seed % 4 == 0)
    members = {"norm": nn.BatchNorm2d(outputs), "second": nn.Conv2d(outputs, outputs, 1)}
    x = torch.randn(chance.randint(1, 3), inputs, chance.randint(7, 30), chance.randint(7, 30))
    module = Function(forward, first=first, row=torch.rand(first(x).shape[-1]), **members).eval()
    model = loaded(torch.export.export(module, (x,)))
    with rushlight.no_grad():
        results = model(ours(x))
    assert_same(results, module(x))
    assert all(result.is_contiguous() for result in results)


@pytest.mark.parametrize("value", [torch.inf, -torch.inf, torch.nan, 3e38])
def test_winograd_convolution_keeps_infinities(value):
    module, x = nn.Conv2d(32, 80, 3, padding=1), torch.randn(2, 32, 7, 9)
    x[1, 5, 3, 4] = x[0, 0, 6, 8] = x[1, 5, 3, 5] = value
    with rushlight.no_grad():
        actual = loaded(torch.export.export(module, (x,)))(ours(x))
    expected = module.double()(x.double()).float()
    # Sums of terms near the largest float have rounding errors of that scale.
    assert_same(actual, expected, rtol=1e-4, atol=1e32 if value == 3e38 else 1e-5, equal_nan=True)


@pytest.mark.parametrize(
    ("layers", "shape"),
    [((nn.Conv1d, nn.BatchNorm1d), (2, 3)), ((nn.Conv2d, nn.BatchNorm1d), (2, 3, 4))],
)
def test_batch_norm_after_unbatched_convolution_matches_torch(export, layers, shape):
    module, x = nn.Sequential(layers[0](2, 3, 1), layers[1](3)).eval(), torch.randn(shape)
    module[1].running_mean.copy_(torch.tensor([0.0, 10, 20]))
    assert_runs_alike(loaded(export(module, x)), module, x)


def test_overwriting_the_file_leaves_the_model_unchanged(tmp_path):
    module, x, path = nn.Linear(80, 80), torch.randn(4, 80), tmp_path / "model.pt2"
    torch.export.save(torch.export.export(module, (x,)), path)
    model = rushlight.jit.load(path)
    path.write_bytes(bytes(path.stat().st_size))
    assert_runs_alike(model, module, x)
    with pytest.raises(ValueError, match="mmap=True needs a path"):
        rushlight.jit.load(io.BytesIO(), mmap=True)
