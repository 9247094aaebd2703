"""Whole networks: training, and the fused chains of a loaded model."""

import copy
import io
import json
import zipfile

import pytest
import torch

import rushlight
from cuda.both import counted, fetched, only_emulated, to_card, to_pytorch
from export.exporting import Function, assert_same, loaded
from mirror import Copier
from rushlight import cuda, nn, optim


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.recur = nn.Embedding(9, 8), nn.LSTM(8, 8, batch_first=True)
        self.attend = nn.TransformerEncoderLayer(8, 2, 16, 0.0, batch_first=True)
        layers = [nn.Conv2d(1, 5, 3), nn.BatchNorm2d(5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
        self.classify = nn.Sequential(*layers, nn.Linear(30, 3))

    def forward(self, tokens):
        return self.classify(self.attend(self.recur(self.embed(tokens))[0])[:, None])


@pytest.mark.parametrize(
    "make_optimiser",
    [
        lambda parameters: optim.SGD(parameters, 0.1, momentum=0.9, nesterov=True),
        lambda parameters: optim.AdamW(parameters, 0.01, eps=1e-4, amsgrad=True),
        lambda parameters: optim.RMSprop(parameters, 0.01, eps=1e-4),
    ],
    ids=["SGD", "AdamW", "RMSprop"],
)
def test_training_takes_the_steps_that_it_takes_on_the_cpu(make_optimiser):
    rushlight.manual_seed(0)
    start, tokens = Network().double(), rushlight.randint(9, (4, 6))

    def trained(device):
        network = copy.deepcopy(start).to(device)
        optimiser, inputs = make_optimiser(network.parameters()), tokens.to(device)
        for _ in range(3):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs), inputs[:, 0] % 3).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        return list(network.state_dict().values())

    assert_same(fetched(trained("cuda")), [*map(to_pytorch, trained("cpu"))])


def on_card(program, *inputs):
    module = Function(
        lambda self, x, y, row: eval(program, {"x": x, "y": y, "row": row, "torch": torch})
    )
    model = loaded(torch.export.export(module, tuple(Copier(torch)(inputs))))
    return module, model.to("cuda")


def operands(dtype=torch.float32):
    whole = torch.randint(-8, 9, (25, 40), generator=torch.Generator().manual_seed(0))
    return [(part / 4).to(dtype) for part in (whole[:12], whole[12:24], whole[24])]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    "program",
    [
        "((x * y + row).relu() * 2 - x).tanh()",
        "(z := x + y), torch.where(z > 0, z * row, y), z.sum(1) * 2",
        "((x + 1).view(4, 3, 40) * row).view(480).neg() + y.view(480)",
        "(z := x[:, :12] + y[:, :12]) * z.t() + 1",
        "(z := x * 2)[1:].add_(z[:1].clone()).abs(), z * 3",
        "x.mul_(y).add_(row)[:, :1] * y",
        "((x @ y.t() + 1) * 3).double() // 2 + (x.long() // 3)[:, :12]",
        " + ".join(f"x * {i % 3} - y[{i % 12}]" for i in range(20)),
    ],
    ids=lambda program: program[:40],
)
def test_chains_give_what_the_ops_give_one_by_one(program, dtype):
    module, model = on_card(program, *operands(dtype))
    ours, theirs = to_card(operands(dtype)), operands(dtype)
    assert_same(fetched([model(*ours), ours]), [module(*theirs), theirs])


@only_emulated
def test_a_chain_is_one_launch():
    _, model = on_card("((x * y + row).relu() * 2 - x).tanh()", *operands())
    inputs = to_card(operands())
    before = counted("launches")
    model(*inputs)
    assert counted("launches") == before + 1


@pytest.mark.filterwarnings("ignore")
def test_folded_weights_are_ordered_across_streams():
    module = Function(lambda self, x: x + self.table.exp().cumsum(0), table=torch.rand(5000))
    x = torch.rand(5000)
    model, actual_x = loaded(torch.export.export(module, (x,))).to("cuda"), to_card(x)
    first, second = cuda.Stream(), cuda.Stream()
    cuda.synchronize()
    with cuda.stream(first):
        model(actual_x)
    with cuda.stream(second):
        assert_same(fetched(model(actual_x)), module(x), rtol=1e-4, atol=1e-4)


@only_emulated
@pytest.mark.filterwarnings("ignore")
def test_folded_weights_outlive_their_use_on_another_stream():
    module = Function(lambda self, x: x + self.table * 2, table=torch.ones(5000))
    model = loaded(torch.export.export(module, (torch.ones(5000),))).to("cuda")
    x, side = to_card(torch.ones(5000)), cuda.Stream()
    model(x)
    cuda.synchronize()
    with cuda.stream(side):
        result = model(x)
    model.table.add_(1)
    assert model(x).sum().item() == 5 * 5000
    side.synchronize()
    assert result.sum().item() == 3 * 5000


def load_autocast_region(device_type, dtype):
    """PyTorch ignores a "cuda" region unless it has a GPU, so that is written into the file."""

    def forward(self, x):
        with torch.autocast("cpu", dtype=dtype):
            y = self.linear(x)
            return y, y.softmax(1), y.exp(), y.sum(1), y.relu(), torch.addcmul(y, y, x)

    module, x = Function(forward, linear=torch.nn.Linear(40, 40)), operands()[0]
    torch.export.save(torch.export.export(module, (x,)), exported := io.BytesIO())
    with zipfile.ZipFile(exported) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            contents = old.read(name)
            if name.endswith("models/model.json"):
                program = json.loads(contents)
                region = program["graph_module"]["graph"]["nodes"][0]
                region["inputs"][0]["arg"]["as_string"] = device_type
                contents = json.dumps(program)
            new.writestr(name, contents)
    return rushlight.jit.load(io.BytesIO(edited.getvalue())), module.linear, x


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_cuda_autocast_region_applies_on_cuda(dtype):
    model, linear, x = load_autocast_region("cuda", dtype)
    y = linear.to(dtype)(x.to(dtype))
    wide = y.float()
    expected = y, wide.softmax(1), wide.exp(), wide.sum(1), y.relu(), torch.addcmul(wide, wide, x)
    tolerance = 8 * torch.finfo(dtype).eps
    assert_same(fetched(model.to("cuda")(to_card(x))), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("device_type", "device"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_autocast_region_ignores_other_devices(device_type, device):
    model, linear, x = load_autocast_region(device_type, torch.bfloat16)
    results = model.to(device)(Copier(rushlight)(x).to(device))
    assert {result.dtype for result in results} == {rushlight.float32}
    assert_same(results[0].detach().cpu(), linear(x))


def test_traced_model_moves_between_devices():
    network, x = nn.Sequential(nn.Linear(4, 4), nn.Dropout(1.0)).eval(), rushlight.ones(2, 4)
    expected = to_pytorch(network(x))
    model = rushlight.jit.trace(network, x).cuda()
    assert_same(fetched(model(x.cuda())), expected)
    assert_same(fetched(model.train()(x.cuda())), expected * 0)
