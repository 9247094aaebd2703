"""Files that a release saved, which every later one must open.

Each release adds a folder to `saved`, by running this file. No file there ever changes.
"""

from collections import OrderedDict
from pathlib import Path

import pytest

import rushlight as torch
from codegen.registry.signature import DTYPE_NAMES
from rushlight import nn

SAVED = Path(__file__).parent / "saved"
releases = pytest.mark.parametrize("folder", sorted(SAVED.iterdir()), ids=lambda path: path.name)


def tensors():
    return {name: torch.arange(6).view(2, 3).to(getattr(torch, name)) for name in DTYPE_NAMES}


def values():
    x = torch.arange(6.0)
    return OrderedDict(
        tensors=tensors(),
        views=[x, x[1::2], (x * 1j).conj(), nn.Parameter(x[:2].clone())],
        plain=(None, True, -7, 2**70, 0.5, 2j, "é", b"\xff", {1}, x.shape, x.dtype, x.device),
    )


def network():
    net = nn.Sequential(nn.Conv1d(2, 2, 2), nn.BatchNorm1d(2), nn.Flatten(), nn.Linear(4, 2))
    for parameter in net.parameters():
        parameter.data = torch.linspace(-1, 2, parameter.numel()).view_as(parameter)
    return net.eval()


def example():
    return torch.linspace(-1, 1, 12).view(2, 2, 3)


def train(net, optimiser, steps):
    for _ in range(steps):
        optimiser.zero_grad()
        net(example()).square().mean().backward()
        optimiser.step()
    return net(example())


def save_all(folder):
    folder.mkdir()
    torch.save(values(), folder / "values.pt")
    torch.save(values(), folder / "values_legacy.pt", _use_new_zipfile_serialization=False)
    narrow = {name: x for name, x in tensors().items() if name != "complex128"}
    torch.safetensors.save_file(narrow, folder / "tensors.safetensors", {"format": "pt"})
    torch.jit.save(torch.jit.trace(network(), example()), folder / "traced.pt2")
    net = network()
    train(net, optimiser := torch.optim.Adam(net.parameters(), lr=0.1), 3)
    torch.save({"net": net.state_dict(), "adam": optimiser.state_dict()}, folder / "training.pt")


@releases
@pytest.mark.parametrize("name", ["values.pt", "values_legacy.pt"])
def test_a_checkpoint(folder, name):
    loaded = torch.load(folder / name)
    assert repr(loaded) == repr(values())
    whole, odd, *_ = loaded["views"]
    assert odd.data_ptr() == whole[1].data_ptr()


@releases
def test_safetensors(folder):
    loaded, expected = torch.safetensors.load_file(folder / "tensors.safetensors"), tensors()
    del expected["complex128"]
    assert repr(sorted(loaded.items())) == repr(sorted(expected.items()))


@releases
def test_a_traced_model(folder):
    model = torch.jit.load(folder / "traced.pt2")
    torch.testing.assert_close(model(example()), network()(example()))


@releases
def test_training_resumes(folder):
    saved, resumed, unbroken = torch.load(folder / "training.pt"), network(), network()
    optimiser = torch.optim.Adam(resumed.parameters())
    resumed.load_state_dict(saved["net"])
    optimiser.load_state_dict(saved["adam"])
    expected = train(unbroken, torch.optim.Adam(unbroken.parameters(), lr=0.1), 6)
    torch.testing.assert_close(train(resumed, optimiser, 3), expected, rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    save_all(SAVED / torch.__version__)
