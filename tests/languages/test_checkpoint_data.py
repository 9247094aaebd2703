"""Objects, deflated archives and sharded checkpoints load in each language."""

import argparse
import collections
import datetime
import io
import json
import pathlib
import shutil
import zipfile

import numpy as np
import pytest
import safetensors.torch
import torch

import rushlight
from languages.toolchains import HERE, MAIN, run
from rushlight.serialization import CheckpointError

RUNNERS = HERE / "runners"


def describe_tensor(shape, elements):
    return {"shape": shape, "elements": elements}


# Each object, and the data that a language other than Python sees.
OBJECTS = [
    (np.float32(0.5), 0.5),
    (np.array(-3, ">i2")[()], -3),
    (np.True_, True),
    (np.str_("é€\U0001f56f"), "é€\U0001f56f"),
    (np.uint64(2**63), str(2**63)),
    (np.array([[1, 2], [3, 2**31]], ">u4", order="F"), describe_tensor([2, 2], [1, 2, 3, 2**31])),
    (np.array([1.5], "f2"), describe_tensor([1], [1.5])),
    (np.array(["1970-01-03"], "M8[D]"), describe_tensor([1], [2])),
    (np.array([["a", "bc"], ["", "é"]], ">U2", order="F"), ["a", "bc", "", "é"]),
    (np.array([None, {"a": 1}]), [None, {"a": 1}]),
    (np.dtype("<m8[3ms]"), "<m8[3ms]"),
    (argparse.Namespace(lr=2, output=pathlib.Path("a", "b")), {"lr": 2, "output": "a/b"}),
    (pathlib.PureWindowsPath("C:/a", "b"), "C:\\a\\b"),
    (collections.defaultdict(list, a=[1]), {"a": [1]}),
    (collections.deque([1, 2], 5), [1, 2]),
    (range(1, 5), [1, 5, 1]),
    (datetime.datetime(2020, 1, 2, 3, 4, 5, 6), [2020, 1, 2, 3, 4, 5, 6]),
    (torch.arange(2.0), describe_tensor([2], [0, 1])),
]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("programs")
    MAIN.run_go([RUNNERS / "print_checkpoints.go"], directory, "build", "-o", "go")
    return MAIN.node_project([RUNNERS / "print_checkpoints.js"], directory)


@pytest.fixture(params=["go", "addon", "wasm"])
def load_as_json(request, programs):
    """For each path, its contents or the message of its error."""
    is_go = request.param == "go"
    command = [programs / "go"] if is_go else ["node", programs / "print_checkpoints.js"]
    return lambda *paths: [
        json.loads(line)
        for line in run(*command, *paths, RUSHLIGHT_BACKEND=request.param).splitlines()
    ]


def test_objects_load_as_data_from_stored_and_deflated_archives(load_as_json, tmp_path):
    torch.save([value for value, _ in OBJECTS], tmp_path / "stored.pt")
    with (
        zipfile.ZipFile(tmp_path / "stored.pt") as source,
        zipfile.ZipFile(tmp_path / "deflated.pt", "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    expected = [data for _, data in OBJECTS]
    assert load_as_json(tmp_path / "stored.pt", tmp_path / "deflated.pt") == [expected] * 2


def test_c_preserves_objects_when_saving_again(tmp_path):
    torch.save([value for value, _ in OBJECTS], tmp_path / "a.pt")
    output = MAIN.run_c(
        RUNNERS / "copy_checkpoint.c", tmp_path, tmp_path / "a.pt", tmp_path / "b.pt"
    )
    expected, actual = (
        torch.load(tmp_path / name, weights_only=False) for name in ("a.pt", "b.pt")
    )
    assert repr(actual) == repr(expected)
    assert output.split()[-3:] == ["collections.deque", "builtins.range", "datetime.datetime"]


def write_index(path, weight_map):
    path.write_text(json.dumps({"metadata": {"total_size": 0}, "weight_map": weight_map}, indent=2))
    return path


@pytest.fixture
def index_path(tmp_path):
    """In the layout of Hugging Face's cache, where each file is a symlink to a blob."""
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    one, two = torch.ones(1), torch.full((1,), 2.0)
    safetensors.torch.save_file({"c": one, "a": one + 2, "b": -one}, blobs / "1", {"format": "pt"})
    safetensors.torch.save_file({"b": two, "unlisted": two * 2}, blobs / "2")
    write_index(blobs / "index", {"c": "1", "b": "2", "a": "1"})
    for name in ("1", "2", "index"):
        (snapshot / name).symlink_to(blobs / name)
    (snapshot / "index").rename(snapshot / "model.safetensors.index.json")
    return snapshot / "model.safetensors.index.json"


SHARDED_VALUES = {"c": [1], "b": [2], "a": [3], "unlisted": [4]}


@pytest.fixture
def invalid_indices(index_path):
    """A part of the error message for each invalid index."""
    directory = index_path.parent
    shutil.copy(directory / "2", directory / "copy")
    torch.save([1], directory / "list")
    outside = ["../blobs/1", "a/../../blobs/1", str(directory / "1"), "..\\1", "", "./1", "1\0"]
    cases = [
        *(({"a": path}, "inside the index's directory") for path in outside),
        ({"a": 1}, "one shard path for 'a'"),
        ({"a": "2"}, "the shard '2' has no tensor 'a'"),
        ({"a": "absent"}, "absent"),
        ({"a": "list"}, "not a state dict"),
        ({"a": index_path.name}, "only from its path"),
        ({"a": "2", "b": "copy"}, "two shards hold 'unlisted'"),
        ([], "no 'weight_map' object"),
    ]
    return {
        write_index(directory / f"{number}.json", weight_map): cause
        for number, (weight_map, cause) in enumerate(cases)
    }


def test_sharded_checkpoint_loads(load_as_json, index_path):
    expected = {name: describe_tensor([1], values) for name, values in SHARDED_VALUES.items()}
    assert load_as_json(index_path) == [expected]


def test_invalid_shard_index_raises_error(load_as_json, invalid_indices):
    for message, cause in zip(
        load_as_json(*invalid_indices), invalid_indices.values(), strict=True
    ):
        assert cause in message


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("load", [rushlight.load, rushlight.safetensors.load_file])
def test_python_loads_shards_in_index_order(index_path, load, mmap, monkeypatch):
    monkeypatch.chdir(index_path.parent)
    loaded = load(index_path.name, mmap=mmap)
    assert [(name, tensor.tolist()) for name, tensor in loaded.items()] == [*SHARDED_VALUES.items()]
    assert rushlight.safetensors.load_metadata(index_path) == {"format": "pt"}


def test_python_loads_shards_from_torch_save(tmp_path):
    torch.save(torch.nn.Linear(3, 2).state_dict(), tmp_path / "1.bin")
    path = write_index(tmp_path / "index.json", {"weight": "1.bin", "bias": "1.bin"})
    assert [tensor.shape for tensor in rushlight.load(path).values()] == [(2, 3), (2,)]
    with pytest.raises(CheckpointError, match=r"1\.bin.*not safetensors"):
        rushlight.safetensors.load_file(path)


def test_python_rejects_invalid_shard_index(index_path, invalid_indices):
    for path, cause in invalid_indices.items():
        with pytest.raises(
            FileNotFoundError if cause == "absent" else CheckpointError, match=cause
        ):
            rushlight.load(path)
    with pytest.raises(CheckpointError, match="only from its path"):
        rushlight.load(io.BytesIO(index_path.read_bytes()))
