"""Runs the tests that are written in Go, and those that need a process of their own or PyTorch."""

import pytest
import torch

from benchmarks.libtorch import compile_with_libtorch
from languages.exported import assert_was_tuned, write_models
from languages.toolchains import HERE, MAIN, run


def images():
    """What vision_test.go expects."""
    f, x = torch.nn.functional, torch.randn(2, 3, 6, 9, generator=torch.manual_seed(0))
    resized = f.interpolate(x, (8, 7), mode="bilinear", align_corners=True, antialias=True)
    means, deviations = torch.arange(1, 7).view(2, 3, 1, 1)
    framed = f.pad((resized[..., 2:6, 1:5] - means) / deviations, (1, 1, 0, 1), "reflect")
    return {
        "x": x,
        "bicubic": f.interpolate(x, scale_factor=(1.7, 0.6), mode="bicubic"),
        "exact": f.interpolate(x, (4, 11), mode="nearest-exact"),
        "linear": f.interpolate(x[0], 4, mode="linear", align_corners=True),
        "trilinear": f.interpolate(x[None], scale_factor=(2, 1, 0.5), mode="trilinear"),
        **{mode: f.pad(x, (1, 2, 0, 3), mode) for mode in ("replicate", "circular")},
        "unit": f.normalize(x, 1, 2).relu().softmax(1),
        "smaller": f.interpolate(x, (3, 5), mode="area")[0],
        "padded": f.pad(x, (0, 0, 1, 2), value=2),
        "pipeline": f.interpolate(framed, (10, 12)),
    }


def write_transfer_task(directory):
    """The weights, data and gradients that grad_mode_test.go expects."""
    torch.manual_seed(0)
    input_sizes = {"teacher": 3, "student": 3, "head": 2}
    task = torch.nn.ModuleDict({name: torch.nn.Linear(n, 2) for name, n in input_sizes.items()})
    x, y, mse = torch.randn(4, 3), torch.randn(4, 2), torch.nn.functional.mse_loss
    with torch.no_grad():
        features = task.teacher(x)
    prediction = task.student(x)
    (mse(prediction, y) + mse(prediction, features) + mse(task.head(features), y)).backward()
    grads = {f"{name}_grad": task[name].weight.grad for name in ("student", "head")}
    torch.save(task.state_dict(), directory / "transfer_state.pt")
    torch.save({"x": x, "y": y, **grads}, directory / "transfer.pt")


def test_suite_under_the_race_detector_and_the_pointer_checks(tmp_path):
    sources = (HERE / "go").glob("*.go")
    write_models(tmp_path)
    write_transfer_task(tmp_path)
    torch.save(images(), tmp_path / "images.pt")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda _: "cuda:7")
        torch.save({"weight": torch.ones(1, 2), "bias": torch.ones(1)}, tmp_path / "from_card.pt")
    MAIN.run_go(sources, tmp_path, "test", "-race", ".", GOEXPERIMENT="cgocheck2")
    assert_was_tuned(tmp_path)


@pytest.fixture(scope="module")
def drop_tensors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drop_tensors")
    MAIN.run_go([HERE / "runners/drop_tensors.go"], folder, "build", "-o", "program")
    return folder / "program"


@pytest.mark.parametrize(
    "loop", ["plain", "graph", "backward", "unclosed scope", "value", "blob", "small"]
)
def test_memory_is_bounded_with_no_manual_frees(drop_tensors, loop):
    count, peak_kibibytes = map(int, run(drop_tensors, loop).split())
    assert count > 0
    assert peak_kibibytes * 1024 < 500e6


def test_files_are_exchanged_with_pytorch_and_libtorch(tmp_path):
    transposed = torch.arange(6.0).reshape(2, 3).t()
    tensors = {"libtorch": transposed, "libtorch_bytes": transposed}
    compile_with_libtorch(HERE / "runners/libtorch_files.cpp", tmp_path / "write", "-O0")
    run(tmp_path / "write", *tensors, cwd=tmp_path)
    from_python = {
        "strided": transposed[1:],
        "scalar": torch.tensor(2**62 + 1),
        "empty": torch.empty(0, 3, dtype=torch.bool),
        "bfloat16": transposed.bfloat16(),
        "complex": torch.tensor([1 + 2j]).conj(),
        "leaf": torch.ones(2, requires_grad=True),
    }
    for name, tensor in from_python.items():
        torch.save(tensor, tmp_path / name)
    tensors |= from_python
    MAIN.run_go([HERE / "runners/copy_tensor.go"], tmp_path, "run", ".", *tensors)
    for name, tensor in tensors.items():
        for suffix in ("saved", "encoded"):
            copy = torch.load(tmp_path / f"{name}.{suffix}", weights_only=True)
            torch.testing.assert_close(copy, tensor, rtol=0, atol=0, check_stride=True)
            assert copy.requires_grad == tensor.requires_grad
