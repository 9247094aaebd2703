"""Safetensors files pass to and from the reference library."""

import json

import pytest
import safetensors
import safetensors.torch
import torch

import rushlight
from python.comparing import described, run
from rushlight.serialization import CheckpointError

TENSORS = """
    x = torch.arange(6.).reshape(2, 3)
    names = "bool uint8 int8 int16 int32 int64 half bfloat16 float double cfloat".split()
    tensors = {name: (x + 0).to(getattr(torch, name)) for name in names}
    tensors | {"empty": torch.ones(0, 2), "one": torch.tensor(1), 'ü"\\\\\\n': torch.ones(1), "": x}
"""


def by_name(tensors):
    return described(dict(sorted(tensors.items())))


def file_of(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(shape=(1,), offsets=(0, 4), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize("mmap", [False, True])
def test_reading(tmp_path, mmap):
    path, expected = tmp_path / "a.safetensors", run(torch, TENSORS)
    safetensors.torch.save_file(expected, path, {"format": "pt"})
    assert by_name(rushlight.safetensors.load_file(path, mmap=mmap)) == by_name(expected)
    assert by_name(rushlight.load(path, mmap=mmap)) == by_name(expected)
    assert by_name(rushlight.safetensors.load(path.read_bytes())) == by_name(expected)
    assert rushlight.safetensors.load_metadata(path) == {"format": "pt"}


def test_writing(tmp_path):
    path, tensors = tmp_path / "a.safetensors", run(rushlight, TENSORS)
    rushlight.safetensors.save_file(tensors, path, {"by": "é"})
    assert by_name(safetensors.torch.load_file(path)) == by_name(tensors)
    assert safetensors.safe_open(path, "pt").metadata() == {"by": "é"}
    assert rushlight.safetensors.save(tensors, {"by": "é"}) == path.read_bytes()
    assert safetensors.torch.load(rushlight.safetensors.save({})) == {}


def test_views_are_written_as_their_elements():
    x = rushlight.arange(6.0).reshape(2, 3)
    views = {"t": x.t(), "row": x[1], "conj": (x * 1j).conj(), "wide": x[0].expand(2, 3)}
    assert by_name(safetensors.torch.load(rushlight.safetensors.save(views))) == by_name(views)


def test_a_misaligned_tensor_is_copied_rather_than_mapped(tmp_path):
    header = {"a": entry(offsets=(0, 1), dtype="BOOL"), "b": entry(offsets=(1, 5), dtype="I32")}
    (tmp_path / "a").write_bytes(file_of(json.dumps(header).encode().ljust(256), b"\7\2\0\0\0"))
    loaded = rushlight.safetensors.load_file(tmp_path / "a", mmap=True)
    assert (loaded["b"].tolist(), loaded["b"].data_ptr() % 4) == ([2], 0)
    assert loaded["a"].untyped_storage().tolist() == [1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "cut short"),
        (b"PK\3\4 and the rest", "not safetensors"),
        (file_of(b"{}")[:-1], "cut short"),
        (file_of(b"{]"), "JSON"),
        (file_of(b'{"\xff": 1}'), "JSON"),
        (file_of(b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}"), "256 deep"),
        (file_of([]), "object"),
        (file_of({"a": 1}), "'a'.*dtype"),
        (file_of({"a": entry(dtype="F8_E4M3")}), "F8_E4M3"),
        (file_of({"a": entry(shape=[-1])}), "shape"),
        (file_of({"a": entry(shape=[2**40, 2**40])}), "too many"),
        (file_of({"a": entry(shape=[2])}, bytes(4)), "do not fit"),
        (file_of({"a": entry(shape=[2**50], offsets=[0, 2**52])}), "cut short"),
        (file_of({"a": entry(), "b": entry()}, bytes(8)), "does not start"),
        (file_of({"a": entry()}, bytes(5)), "bytes follow"),
        (file_of({"__metadata__": {"a": 1}}), "metadata"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(data, cause):
    with pytest.raises(CheckpointError, match=cause):
        rushlight.safetensors.load(data)


@pytest.mark.parametrize(
    ("tensors", "metadata", "error", "cause"),
    [
        ([], None, TypeError, "dict"),
        ({"a": 1}, None, TypeError, "'a' has the type int"),
        ({1: rushlight.ones(1)}, None, TypeError, "key"),
        ({"a": rushlight.ones(1).cdouble()}, None, TypeError, "complex128"),
        ({"__metadata__": rushlight.ones(1)}, None, ValueError, "reserved"),
        ({"\udc80": rushlight.ones(1)}, None, ValueError, "UTF-8"),
        ({}, {"a": 1}, TypeError, "metadata"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(tensors, metadata, error, cause):
    with pytest.raises(error, match=cause):
        rushlight.safetensors.save(tensors, metadata)
