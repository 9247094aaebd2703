"""An archive that was zipped again with compression loads, within the decompression limit."""

import io
import random
import struct
import zipfile

import numpy as np
import pytest
import torch

import rushlight
from rushlight.serialization import CheckpointError


def read_entries(save, value):
    save(value, file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def deflate_entries(entries, root="archive/", first_entries=(), level=1):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name in first_entries:
            archive.writestr(name, b"")
        for name, data in entries.items():
            archive.writestr(root + name, data)
    return bytearray(file.getvalue())


def load_bytes(data):
    return rushlight.load(io.BytesIO(data))


def set_directory_field(data, name, field_offset, value):
    """Sets a 32-bit field of an entry's 46-byte record in the central directory."""
    struct.pack_into("<I", data, data.rindex(f"archive/{name}".encode()) - 46 + field_offset, value)


@pytest.mark.parametrize("level", [0, 1, 9])
@pytest.mark.parametrize("source", ["path", "mmap", "file"])
def test_deflated_checkpoint_loads(tmp_path, level, source):
    torch.manual_seed(0)
    noise = torch.randn(200_000)
    expected = [noise, noise[5:], torch.zeros(1_000_000), torch.empty(0), torch.tensor([True])]
    path = tmp_path / "a.pt"
    path.write_bytes(deflate_entries(read_entries(torch.save, expected), level=level))
    with path.open("rb") as file:
        actual = rushlight.load(file if source == "file" else path, mmap=source == "mmap")
    assert all(np.array_equal(a, e) for a, e in zip(actual, expected, strict=True))
    assert actual[1].data_ptr() == actual[0][5:].data_ptr()


@pytest.mark.parametrize(
    ("root", "first_entries"),
    [("", ["data/"]), ("a/b/", ["a/", "a/b/"]), ("a/", ["__MACOSX/a/._data.pkl", "README"])],
)
def test_root_directory_is_found(root, first_entries):
    data = deflate_entries(read_entries(torch.save, torch.arange(4.0)), root, first_entries)
    assert load_bytes(data).tolist() == [0, 1, 2, 3]


def test_highly_compressible_array_loads():
    data = deflate_entries(read_entries(torch.save, np.zeros(1 << 20)), level=9)
    assert np.array_equal(load_bytes(data), np.zeros(1 << 20))


def test_deflated_model_loads(tmp_path):
    model, x = rushlight.nn.Linear(30, 20), rushlight.ones(1, 30)
    path = tmp_path / "a.pt2"
    path.write_bytes(
        deflate_entries(read_entries(rushlight.jit.save, rushlight.jit.trace(model, x)))
    )
    assert rushlight.allclose(rushlight.jit.load(path)(x), model(x), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "field_offset", "value", "cause"),
    [
        ("data/0", 16, 1, "CRC"),
        ("data/0", 20, 3, "does not decompress to its declared 400 bytes"),
        ("data/0", 20, 2**31, "cut short"),
        ("data/0", 8, 0x80001, "encrypted"),
        ("data.pkl", 24, 10, "does not decompress to its declared 10 bytes"),
        ("data.pkl", 24, 9999, "does not decompress to its declared 9999 bytes"),
        ("data.pkl", 24, 2**27, "cannot decompress to 134217728"),
        ("data.pkl", 24, 2**31, "exceeds the limit of 256 MiB plus 100 times"),
    ],
)
def test_incorrect_directory_field_raises_error(name, field_offset, value, cause):
    data = deflate_entries(read_entries(torch.save, torch.arange(100.0)))
    set_directory_field(data, name, field_offset, value)
    with pytest.raises(CheckpointError, match=cause):
        load_bytes(data)


def test_limit_applies_to_total_of_storages():
    entries = read_entries(torch.save, [torch.randint(256, (110_000,)).byte() for _ in range(3)])
    size = 100 << 20
    entries["data.pkl"] = entries["data.pkl"].replace(
        *(struct.pack("<i", n) for n in (110_000, size))
    )
    data = deflate_entries(entries)
    for key in range(3):
        set_directory_field(data, f"data/{key}", 24, size)
    with pytest.raises(CheckpointError, match=f"decompresses to {3 * size} bytes"):
        load_bytes(data)


def test_opcode_count_is_limited_by_file_size():
    with pytest.raises(CheckpointError, match="opcodes, the limit for this file's size"):
        load_bytes(deflate_entries({"data.pkl": b"(" * 5_000_000}, level=9))


def test_mutated_archive_loads_or_raises_checkpoint_error():
    data = deflate_entries(read_entries(torch.save, torch.arange(100.0)))
    generator, error_count = random.Random(0), 0
    for _ in range(2000):
        mutated = data.copy()
        mutated[generator.randrange(len(data))] ^= 1 << generator.randrange(8)
        try:
            assert load_bytes(mutated).tolist() == list(range(100))
        except CheckpointError:
            error_count += 1
    assert error_count > 500
