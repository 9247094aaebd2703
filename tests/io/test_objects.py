"""NumPy's and the standard library's values pass between Rushlight and PyTorch, as data."""

import argparse
import builtins
import collections
import datetime
import decimal
import fractions
import io
import pathlib
import pickle
import random
import types
import uuid
import zipfile

import numpy as np
import pytest
import torch

import rushlight
from robustness.child import output_of
from rushlight.serialization import CheckpointError

NUMERIC_DTYPES = (
    "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 g c8 c16 >i2 >u4 >u8 >f2 >f8 >c8 M8[s] >m8[3ms]"
)
STRUCTURE = np.dtype([("a", "u1"), (("title", "b"), ">f4", (2,)), ("c", [("d", "U2")])], align=True)
CUBE = np.arange(24).reshape(2, 3, 4)

VALUES = {
    "arrays": [CUBE.astype(dtype) for dtype in NUMERIC_DTYPES.split()],
    "fortran_arrays": [CUBE.astype(dtype, order="F") for dtype in ("f4", ">u2", "U2", "O", "g")],
    "strided_arrays": [CUBE[:, ::2, ::-1], CUBE.transpose(1, 0, 2), np.broadcast_to(1, (2, 2))],
    "empty_and_rank_0": [np.zeros((0, 3)), np.zeros((2, 0), "U3"), np.array(2.5), np.array("a")],
    "scalars": [CUBE.astype(dtype).flat[5] for dtype in NUMERIC_DTYPES.split()],
    "extremes": [np.uint64(2**64 - 1), np.array([1, 2**63], "u8"), np.float32("nan"), np.int8(-3)],
    "strings": [
        *(np.array(["", "é€\U0001f56f", "a\0b"], dtype) for dtype in ("U", ">U4", "T")),
        *(np.array([b"\xff", b""]), np.str_("é"), np.str_(""), np.bytes_(b"a"), np.bytes_(b"")),
        np.array(["a", None], np.dtypes.StringDType(na_object=None)),
    ],
    "object_arrays": [np.array([{"a": 1}, [1, 2], None, np.ones(2)], object), np.array(None)],
    "structured": [np.ones(2, STRUCTURE), np.ones(1, "i4,f2")[0], np.void(b"ab")],
    "dtypes": [np.dtype(">f4"), STRUCTURE, np.dtype("M8[D]"), np.dtype("f4", metadata={"a": 1})],
    "classes": [np.float32, np.bool_, int, str, dict, set, collections.OrderedDict, ...],
    "random_states": [
        np.random.RandomState(0).get_state(),
        np.random.RandomState(0).get_state(legacy=False),
        np.random.default_rng(0).bit_generator.state,
        random.Random(0).getstate(),
    ],
    "namespaces": [
        argparse.Namespace(),
        argparse.Namespace(lr=np.float64(2), inner=types.SimpleNamespace(path=pathlib.Path("x"))),
    ],
    "paths": [
        *(pathlib.Path(), pathlib.Path("/a", "é", "\udc80"), pathlib.PurePosixPath("a", "/b")),
        pathlib.PureWindowsPath("C:/a", "b"),
        {pathlib.Path("key"): 1},
    ],
    "containers": [
        collections.defaultdict(),
        collections.defaultdict(list, a=[1]),
        collections.defaultdict(collections.Counter, {1: collections.Counter("aab")}),
        *(collections.deque(), collections.deque(range(2000)), collections.deque([1, 2], 3)),
        *(
            range(2**70),
            range(5, 0, -2),
            slice(None, 2),
            builtins.frozendict(a=[1]),
            builtins.frozendict(),
        ),
    ],
    "dates": [
        datetime.datetime(2020, 12, 31, 23, 59, 58, 999_999, datetime.UTC),
        *(datetime.date(2020, 1, 2), datetime.time(1, 2), datetime.timedelta(-1, 2, 3)),
        datetime.timezone(datetime.timedelta(hours=2), "name"),
    ],
    "numbers": [decimal.Decimal("1.50"), fractions.Fraction(-1, 3), uuid.UUID(int=2**127)],
}


def save_to_bytes(library, value, **options):
    library.save(value, file := io.BytesIO(), **options)
    return file.getvalue()


def load_bytes(library, data):
    return library.load(io.BytesIO(data), weights_only=False)


def wrap_pickle(pickled):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", pickled)
    return file.getvalue()


def summarize_value(value):
    if isinstance(value, list | tuple):
        return type(value), [summarize_value(item) for item in value]
    if isinstance(value, np.ndarray):
        flags = value.flags.fnc, value.flags.writeable
        return repr(value.tolist()), value.dtype, value.shape, flags
    return type(value), repr(value), getattr(value, "metadata", None)


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("is_zip", [True, False], ids=["zip", "legacy"])
def test_objects_round_trip_as_in_pytorch(name, is_zip):
    options = {"_use_new_zipfile_serialization": is_zip}
    expected = summarize_value(load_bytes(torch, save_to_bytes(torch, VALUES[name], **options)))
    for writer, reader in [(torch, rushlight), (rushlight, torch), (rushlight, rushlight)]:
        actual = load_bytes(reader, save_to_bytes(writer, VALUES[name], **options))
        assert summarize_value(actual) == expected, (writer.__name__, reader.__name__)


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_objects_load_from_later_protocols(name, protocol):
    actual = load_bytes(rushlight, save_to_bytes(torch, VALUES[name], pickle_protocol=protocol))
    expected = load_bytes(torch, save_to_bytes(torch, VALUES[name]))
    assert summarize_value(actual) == summarize_value(expected)


def test_checkpoint_with_tensors_and_shared_objects():
    array = np.arange(3)
    state = {"args": argparse.Namespace(weight=rushlight.ones(2)), "first": array, "second": array}
    for reader in (torch, rushlight):
        loaded = load_bytes(reader, save_to_bytes(rushlight, state))
        assert loaded["args"].weight.tolist() == [1, 1]
        assert loaded["first"] is loaded["second"]


def test_big_endian_array_converts_to_tensor():
    loaded = load_bytes(rushlight, save_to_bytes(torch, np.arange(3, dtype=">i4")))
    assert rushlight.from_numpy(loaded).tolist() == [0, 1, 2]


def test_memory_mapped_array_is_exchanged_as_array(tmp_path):
    array = np.memmap(tmp_path / "array", "f4", "w+", shape=2)
    for writer, reader in [(torch, rushlight), (rushlight, torch)]:
        assert load_bytes(reader, save_to_bytes(writer, array)).tolist() == [0, 0]


def test_pytorch_loads_objects_with_safe_globals():
    value = [argparse.Namespace(path=pathlib.Path("a")), np.arange(2), np.float64(1)]
    functions = [value[1].__reduce__()[0], value[2].__reduce__()[0]]
    dtypes = [np.dtype, np.dtypes.Int64DType, np.dtypes.Float64DType]
    allowed = [argparse.Namespace, pathlib.PosixPath, np.ndarray, *functions, *dtypes]
    with torch.serialization.safe_globals(allowed):
        loaded = torch.load(io.BytesIO(save_to_bytes(rushlight, value)))
    assert summarize_value(loaded) == summarize_value(value)


class Reduced:
    """Pickles as a chosen call and state."""

    def __init__(self, *reduction):
        self.reduction = reduction

    def __reduce__(self):
        return self.reduction


@pytest.mark.parametrize(
    ("value", "old", "new", "expected"),
    [
        ([np.arange(2), np.float32(1)], b"numpy._core", b"numpy.core", None),
        (pathlib.Path("a/b"), b"cpathlib\n", b"cpathlib._local\n", None),
        (Reduced(pathlib.PosixPath, ("/", "a", "b")), b"", b"", pathlib.Path("/a/b")),
        (pathlib.PureWindowsPath("C:/a"), b"PureW", b"W", None),
        (Reduced(collections.deque, ([1], 2)), b"", b"", collections.deque([1], 2)),
        (Reduced(fractions.Fraction, ("1/2",)), b"", b"", fractions.Fraction(1, 2)),
    ],
)
def test_pickles_of_other_versions_and_platforms_load(value, old, new, expected):
    pickled = pickle.dumps(value, 2)
    assert old in pickled
    actual = load_bytes(rushlight, wrap_pickle(pickled.replace(old, new)))
    assert summarize_value(actual) == summarize_value(expected or value)


def test_paths_with_shared_segments_load():
    prefix = ("/", *(character * 60 for character in "abcdef"))
    paths = [Reduced(pathlib.PosixPath, (*prefix, str(i))) for i in range(2000)]
    assert load_bytes(rushlight, save_to_bytes(torch, paths))[-1] == pathlib.Path(*prefix, "1999")


def test_numpy_values_load_as_data_without_numpy(tmp_path):
    values = [np.float32(0.5), np.array([[1, 2**31]], ">u4"), np.array(["é"]), np.dtype("f2")]
    torch.save(values, tmp_path / "a.pt")
    program = """
        sys.modules["numpy"] = None
        number, tensor, strings, dtype = torch.load(sys.argv[1])
        print(ascii([number, tensor.dtype == torch.int64, tensor.tolist(), strings, dtype]))
    """
    expected = [0.5, True, [[1, 2**31]], ["é"], "<f2"]
    assert output_of(program, tmp_path / "a.pt") == ascii(expected)


def make_array(shape, dtype, data):
    return Reduced(*np.zeros(0).__reduce__()[:2], (1, shape, dtype, False, data))


def make_dtype(code, fields, item_size):
    return Reduced(np.dtype, (code,), (3, "|", None, tuple(fields), fields, item_size, 1, 0))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (make_array((3,), np.dtype("f4"), bytes(8)), "8 bytes do not match"),
        (make_array((2**62, 2**62), np.dtype("f4"), b""), "shape"),
        (make_array((-1,), np.dtype("f4"), b""), "shape"),
        (make_array((1,), np.dtype("O"), bytes(8)), "bad arguments"),
        (make_array((2**40,), np.dtype("O"), [1]), "bad arguments"),
        (make_array((1,), "f4", bytes(4)), "no dtype"),
        (make_array((1,), np.dtype("U1"), b"\xff" * 4), "code point"),
        (make_array((1,), make_dtype("V8", {"a": (np.dtype("O"), 0)}, 8), bytes(8)), "cannot have"),
        (make_array((1,), make_dtype("V1", {"a": (np.dtype("f8"), 0)}, 8), b"a"), "too small"),
        (make_dtype("V1", {"a": (np.dtype("f8"), 99)}, 1), "cannot rebuild a numpy.dtype"),
        (np.zeros(1, "O,i4"), "fields of dtype object"),
        (Reduced(np.float32(1).__reduce__()[0], (np.dtype("O"), bytes(8))), "do not match"),
        (Reduced(*np.zeros(0).__reduce__()[:2]), "numpy.ndarray"),
        (Reduced(np.ndarray, ((1,), "O", bytes(8))), "calls the class or function 'numpy.ndarray'"),
        (Reduced(np.dtype, ("f4,O",)), "dtype 'f4,O' is not supported"),
        (Reduced(np.load, ("file",)), "numpy.load"),
        (Reduced(list, (range(2**60),)), "builtins.list"),
        (Reduced(fractions.Fraction, ("1e999999999",)), "not integers"),
        (Reduced(range, (1, 2, 0)), "cannot rebuild a builtins.range"),
        (Reduced(pathlib.PosixPath, (), {"a": 1}), "invalid state"),
        (Reduced(rushlight.Size, ()), "rushlight"),
        (Reduced(torch._utils._rebuild_parameter, (np.ones(1), False, {})), "bad arguments"),
        (collections.defaultdict(print), "builtins.print"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_object_raises_checkpoint_error(value, cause):
    with pytest.raises(CheckpointError, match=cause):
        load_bytes(rushlight, wrap_pickle(pickle.dumps(value, 2)))


def test_repeated_array_data_is_bounded():
    data = bytes(100_000)
    arrays = [make_array((100_000,), np.dtype("u1"), data) for _ in range(2000)]
    with pytest.raises(CheckpointError, match="copied many times"):
        load_bytes(rushlight, wrap_pickle(pickle.dumps(arrays, 3)))


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.filterwarnings("ignore")
def test_mutated_object_pickles_load_or_raise_checkpoint_error(protocol):
    generator, error_count = random.Random(0), 0
    for value in VALUES.values():
        data = save_to_bytes(
            torch, value, pickle_protocol=protocol, _use_new_zipfile_serialization=False
        )
        for _ in range(100):
            mutated = bytearray(data)
            mutated[generator.randrange(len(data))] = generator.choice(data)
            try:
                load_bytes(rushlight, mutated)
            except CheckpointError:
                error_count += 1
    assert error_count > 500


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (collections.defaultdict(lambda: 0), "builtins.function"),
        (collections.defaultdict(random.Random), "class random.Random"),
        (np.ma.masked_array([1], [True]), "MaskedArray"),
        (np.zeros(1, "O,i4"), "NumPy dtype"),
        (np.array([object()]), "builtins.object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_object_raises_type_error_on_save(value, cause):
    with pytest.raises(TypeError, match=cause):
        save_to_bytes(rushlight, value)


def test_safetensors_rejects_array_by_class_name():
    with pytest.raises(TypeError, match=r"'a' has the type numpy\.ndarray"):
        rushlight.safetensors.save({"a": np.ones(1)})
