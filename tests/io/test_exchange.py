"""Checkpoints pass between Rushlight and PyTorch, in both directions and in both formats."""

import gzip
import io
import mmap
import os
import subprocess
import sys
import zipfile
from collections.abc import Mapping

import numpy as np
import pytest
import torch

import rushlight
from python.comparing import described, programs, run

DIRECTIONS = pytest.mark.parametrize(
    ("writer", "reader"),
    [(torch, rushlight), (rushlight, torch), (rushlight, rushlight)],
    ids=["from_pytorch", "to_pytorch", "own"],
)
FORMATS = pytest.mark.parametrize("is_zip", [True, False], ids=["zip", "legacy"])


def structure(value, seen):
    """The strides, bits, attributes and sharing of everything in `value`."""
    if isinstance(value, torch.Tensor | rushlight.Tensor):
        storage = value.untyped_storage()
        place = seen.setdefault(storage.data_ptr(), len(seen)) if storage.nbytes() else None
        layout = value.stride(), value.storage_offset(), value.is_conj(), value.is_neg()
        inner = [place, storage.nbytes(), layout, value.is_leaf]
    elif isinstance(value, Mapping | list | tuple) and len(value) > 0:
        items = value.values() if isinstance(value, Mapping) else value
        inner = [structure(item, seen) for item in items]
    else:
        return None
    return seen.setdefault(id(value), len(seen)), inner, described(getattr(value, "__dict__", {}))


def saved(library, value, **options):
    buffer = io.BytesIO()
    library.save(value, buffer, **options)
    buffer.seek(0)
    return buffer


@DIRECTIONS
@FORMATS
@programs(
    """
    x
    [x.to(getattr(torch, d)) for d in "bool uint8 int8 int16 int32 int64 half bfloat16 double cfloat cdouble".split()]
    x[0, 0], x[:0], torch.empty(0, 3), torch.empty(0, dtype=torch.int8), torch.ones(1).expand(5, 7)
    {"all": x, "row": x[1], "turned": x.t(), "steps": x[1:, ::2], "again": x, "copy": x.clone()}
    z = x * (1 + 2j); z, z.conj(), z.conj().clone()
    (x * 1j).conj().imag
    x.requires_grad_(), torch.nn.Parameter(x + 1), torch.nn.Parameter(x.long(), requires_grad=False)
    p = torch.nn.Parameter(x); p.note = {"a": 1}; y = x.clone(); y.other = x; [p, y, p]
    d = collections.OrderedDict(b=x, a=x[0]); d._metadata = collections.OrderedDict({"": {"version": 1}}); d
    None, True, False, 0, 255, 256, 65536, -1, 2**31, -2**31, 2**63 - 1, -2**63, 2**63, -2**63 - 1, 7**300
    -0., 1e-320, math.inf, math.nan, 1 - 2j, "", "päth\\U0001f56f\\0\\n\\udc80", "long" * 100
    bytes(range(256)), bytearray(b"\\xff\\0a"), bytearray(), {1, "a", (2, 3)}, set(), collections.Counter("abb")
    [], (), {}, [[[]]], (1,), (1, 2, 3, 4), {1: 2, (1, "a"): None, None: [], 1.5: x}, list(range(2500))
    x.shape, torch.Size(), torch.bfloat16, torch.bool, torch.device("cpu"), torch.device("cuda:1"), x.layout
    shared = [1]; table = {"a": shared}; [shared, table, table, [torch.ones(1) for _ in range(300)] * 2]
    torch.arange(1_300_001.), torch.arange(70_001, dtype=torch.int32)[5:]
    """,
    "x = torch.arange(12.).reshape(3, 4)",
)
def test_values_survive(writer, reader, is_zip, program, tmp_path):
    expected = run(torch, program)
    path = tmp_path / "checkpoint.pt"
    writer.save(run(writer, program), path, _use_new_zipfile_serialization=is_zip)
    loaded = reader.load(path, weights_only=is_zip)  # PyTorch needs False for the legacy format.
    tensors_are_large = "1_300_001" in program
    if tensors_are_large:
        assert all(np.array_equal(a, b) for a, b in zip(loaded, expected, strict=True))
    else:
        assert described(loaded) == described(expected)
    assert structure(loaded, {}) == structure(expected, {})


@pytest.mark.parametrize("protocol", [3, 4, 5])
@FORMATS
def test_later_pickle_protocols_load(protocol, is_zip):
    x = torch.arange(3.0)
    value = [x, x[1:], b"\xff", b"", b"a" * 300, bytearray(b"a"), {1}, frozenset({2}), -(9**999)]
    file = saved(torch, value, pickle_protocol=protocol, _use_new_zipfile_serialization=is_zip)
    loaded = rushlight.load(file)
    assert described(loaded) == described(value)
    assert structure(loaded, {}) == structure(value, {})


@pytest.mark.parametrize("reader", [torch, rushlight])
def test_one_storage_can_be_seen_as_two_dtypes(reader):
    numbers = rushlight.tensor([1 + 2j, 3 + 4j])
    whole, parts = reader.load(saved(rushlight, [numbers, rushlight.view_as_real(numbers)]))
    parts[1, 1] = 9
    assert whole.tolist() == [1 + 2j, 3 + 9j]


@DIRECTIONS
def test_a_bare_storage_keeps_its_bytes(writer, reader):
    storage = writer.tensor([1, 2], dtype=writer.int16).untyped_storage()
    assert reader.load(saved(writer, storage)).tolist() == [1, 0, 2, 0]


@DIRECTIONS
def test_training_resumes_from_state_dicts(writer, reader):
    def start(library, seed):
        library.manual_seed(seed)
        model = library.nn.Sequential(library.nn.Linear(3, 2), library.nn.ReLU())
        return model, library.optim.Adam(model.parameters(), lr=0.1)

    def step(library, model, optimiser):
        optimiser.zero_grad()
        model(library.ones(1, 3)).sum().backward()
        optimiser.step()
        return model[0].weight.detach().numpy()

    model, optimiser = start(writer, 1)
    step(writer, model, optimiser)
    state = reader.load(saved(writer, [model.state_dict(), optimiser.state_dict()]))
    resumed = start(reader, 2)
    for part, part_state in zip(resumed, state, strict=True):
        part.load_state_dict(part_state)
    np.testing.assert_allclose(step(reader, *resumed), step(writer, model, optimiser), rtol=1e-5)


def test_named_results_are_exchanged_as_tuples():
    expected = described((torch.ones(1), torch.zeros(1, dtype=torch.int64)))
    assert described(torch.load(saved(rushlight, rushlight.ones(1, 1).max(0)))) == expected
    assert described(rushlight.load(saved(torch, torch.ones(1, 1).max(0)))) == expected


def libtorch_archive(path, **tensors):
    """Does what libtorch's OutputArchive does."""
    module = torch._C.ScriptModule("__torch__.Module", torch._C.CompilationUnit(), True)
    for name, tensor in tensors.items():
        module._register_attribute(name, torch._C.TensorType.get(), tensor)
    module.save(str(path))
    return path


def test_libtorch_archives_open(tmp_path):
    x = torch.arange(6.0).reshape(2, 3).t()
    one = rushlight.load(libtorch_archive(tmp_path / "one.pt", **{"0": x}))
    assert (described(one), one.stride()) == (described(x), x.stride())
    named = rushlight.load(libtorch_archive(tmp_path / "named.pt", weight=x, bias=x[0]))
    assert described(named) == described({"weight": x, "bias": x[0]})


def test_the_archive_is_a_sound_zip_with_aligned_entries(tmp_path):
    path = tmp_path / "a.pt"
    sizes = [*range(0, 300, 7), 3_000_001]
    rushlight.save([rushlight.randint(256, (n,), dtype=rushlight.uint8) for n in sizes], path)
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
    assert {t.data_ptr() % 64 for t in torch.load(path, mmap=True)} == {0}


def test_the_crc_is_the_same_without_vector_instructions(tmp_path):
    program = "import rushlight as r, sys; r.save(r.arange(100_003), sys.argv[1])"
    environment = {**os.environ, "RUSHLIGHT_ISA": "baseline"}
    subprocess.run([sys.executable, "-c", program, tmp_path / "a.pt"], env=environment, check=True)
    assert (tmp_path / "a.pt").read_bytes() == saved(rushlight, rushlight.arange(100_003)).read()


def test_a_file_without_crcs_loads():
    torch.serialization.set_crc32_options(False)
    try:
        file = saved(torch, torch.ones(3))
    finally:
        torch.serialization.set_crc32_options(True)
    assert rushlight.load(file).tolist() == [1, 1, 1]


def test_more_entries_than_a_plain_zip_can_count():
    file = saved(rushlight, [rushlight.tensor(i) for i in range(66_000)])
    assert zipfile.ZipFile(file).read("archive/data/65999") == (65999).to_bytes(8, "little")
    file.seek(0)
    assert [int(t) for t in rushlight.load(file)] == list(range(66_000))


class SparseWriter:
    """Leaves a hole in `file` for each run of zeros, so that 4 GiB takes no disk space."""

    def __init__(self, file):
        self.file = file

    def write(self, data):
        if data == bytes(len(data)):
            self.file.seek(len(data), os.SEEK_CUR)
        else:
            self.file.write(data)


def test_zip64_sizes_and_offsets_are_written(tmp_path):
    size, path = 2**32 + 5, tmp_path / "large.pt"
    # Pages of a private mapping that are never written take no memory.
    large = rushlight.from_numpy(np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), np.uint8))
    large[-1] = 7
    with path.open("wb") as file:
        rushlight.save([large, rushlight.tensor([1.5])], SparseWriter(file))
    for reader in (torch, rushlight):
        first, second = reader.load(path, mmap=True)
        assert (first.shape, first[-2:].tolist(), second.tolist()) == ((size,), [0, 7], [1.5])
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo("archive/data/0").file_size == size
        assert archive.getinfo("archive/data/1").header_offset > size
        assert archive.read("archive/data/1") == np.float32(1.5).tobytes()


def test_zip64_fields_are_read(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    rewritten = io.BytesIO()
    with (
        zipfile.ZipFile(saved(torch, torch.ones(2))) as source,
        zipfile.ZipFile(rewritten, "w") as copy,
    ):
        copy.comment = b"a comment"
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    rewritten.seek(0)
    assert rushlight.load(rewritten).tolist() == [1, 1]


class Trickle(io.RawIOBase):
    """Reads and writes a few bytes at a time, and cannot seek."""

    def __init__(self):
        self.data = bytearray()

    def write(self, data):
        self.data += data[:100]
        return len(data[:100])

    def readinto(self, buffer):
        part = self.data[: min(100, len(buffer))]
        buffer[: len(part)] = part
        del self.data[: len(part)]
        return len(part)


def test_file_objects(tmp_path):
    x = rushlight.arange(200_000.0)
    for opener in (open, gzip.open):
        with opener(tmp_path / "a", "wb") as file:
            file.write(b"prefix")
            rushlight.save(x, file)
        with opener(tmp_path / "a", "rb") as file:
            file.read(6)
            assert rushlight.load(file).equal(x)
    pipe = Trickle()
    rushlight.save(x[:500].clone(), pipe)
    assert rushlight.load(pipe).equal(x[:500])


def test_legacy_checkpoints_can_follow_each_other(tmp_path):
    with (tmp_path / "a").open("w+b") as file:
        for number in range(3):
            torch.save(torch.tensor(number), file, _use_new_zipfile_serialization=False)
        file.seek(0)
        for source in (io.BytesIO((tmp_path / "a").read_bytes()), file):
            assert [rushlight.load(source).item() for _ in range(3)] == [0, 1, 2]


def test_mmap_shares_the_file_and_never_writes_it(tmp_path):
    path = tmp_path / "a.pt"
    torch.save({"w": torch.ones(1 << 16)}, path)
    before = rushlight.memory_stats()["live_bytes"]
    mapped = rushlight.load(path, mmap=True)["w"]
    assert rushlight.memory_stats()["live_bytes"] <= before
    mapped += 1
    assert rushlight.load(path)["w"].sum() == 1 << 16
    rushlight.save(mapped, path)
    assert mapped.sum() == rushlight.load(path).sum() == 2 << 16
    with pytest.raises(ValueError, match="path"):
        rushlight.load(saved(rushlight, 1), mmap=True)


@FORMATS
def test_map_location(is_zip, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:99")
    x = torch.arange(3.0)
    data = saved(torch, [x, x[1:]], _use_new_zipfile_serialization=is_zip).read()
    for map_location in (None, {"cuda:0": "cpu"}, lambda storage, place: None):
        with pytest.raises(RuntimeError, match=r"cuda:99.*map_location"):
            rushlight.load(io.BytesIO(data), map_location)
    seen = []

    def keep(storage, place):
        seen.append((storage.nbytes(), place))
        return storage

    for map_location in ("cpu", rushlight.device("cpu"), {"cuda:99": "cpu"}, keep):
        whole, part = rushlight.load(io.BytesIO(data), map_location=map_location)
        part += 1
        assert (whole.tolist(), whole.device.type) == ([0, 2, 3], "cpu")
    assert seen == [(12, "cuda:99")]
    with pytest.raises(ValueError, match="4 bytes"):
        rushlight.load(io.BytesIO(data), lambda *_: rushlight.ones(1).untyped_storage())
    with pytest.raises(RuntimeError, match="abacus"):
        rushlight.load(io.BytesIO(data), "abacus")
