"""A bad file gets an error that names the cause, and a failed save harms nothing."""

import fcntl
import io
import os
import pickle
import random
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

import rushlight
from rushlight.serialization import CheckpointError


def saved(value, **options):
    buffer = io.BytesIO()
    torch.save(value, buffer, **options)
    return buffer.getvalue()


def archive(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as file:
        for name, data in entries.items():
            file.writestr(f"a/{name}", data)
    return buffer.getvalue()


def with_pickle(body):
    return archive({"data.pkl": b"\x80\2" + body + b".", "data/0": bytes(8)})


def tensor_pickle(count=2, offset=0, sizes=(2,), strides=(1,), key="0"):
    def items(*values):
        return b"".join(pickle.dumps(value, 2)[2:-1] for value in values)

    storage = b"(" + items("storage") + b"ctorch\nFloatStorage\n" + items(key, "cpu", count) + b"tQ"
    rest = items(offset, sizes, strides, False, None)
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + rest + b"tR"


def load(data, **options):
    return rushlight.load(io.BytesIO(data), **options)


def sample():
    x = torch.arange(6.0).reshape(2, 3)
    model = torch.nn.Linear(2, 1)
    return [x, x.t()[1], model.state_dict(), model.bias, {1}, b"\xff", x.shape, 2**70, x > 1]


class Toucher:
    """Makes a file if its pickle is run."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("is_zip", [True, False])
@pytest.mark.parametrize("weights_only", [None, True, False])
def test_loading_runs_no_code(tmp_path, is_zip, weights_only):
    data = saved([Toucher(tmp_path / "ran")], _use_new_zipfile_serialization=is_zip)
    with pytest.raises(pickle.UnpicklingError, match="class or function"):
        load(data, weights_only=weights_only)
    assert not (tmp_path / "ran").exists()


def scripted():
    return with_pickle(b"c__torch__.torch.nn.modules.activation\nReLU\n)\x81")


def circular():
    items = [[]]
    items[0].append(items)
    return saved(items)


BAD_FILES = {
    "random.Random": lambda: saved({"generator": random.Random()}),
    "torch.nn.modules.linear.Linear": lambda: saved(torch.nn.Linear(1, 1)),
    "_rebuild_sparse_tensor": lambda: saved(torch.ones(1).to_sparse()),
    "torch.uint16": lambda: saved(torch.ones(1, dtype=torch.uint16)),
    "TorchScript": scripted,
    "contains itself": circular,
    "is empty": lambda: b"",
    "starts with 'version https": lambda: b"version https://git-lfs.example/spec/v1\n",
    "torch.save did not write it": lambda: pickle.dumps({"a": 1}),
    "directory is missing": lambda: saved(1)[:-30],
    "no data.pkl": lambda: archive({"other": b""}),
    "compression method 12": lambda: archive({"data.pkl": b"N."}, zipfile.ZIP_BZIP2),
    "little-endian": lambda: archive({"data.pkl": b"N.", "byteorder": b"big"}),
    "fails its CRC": lambda: saved(torch.tensor(list(b"needle")).byte()).replace(
        b"needle", b"noodle"
    ),
    "no entry 'data/1'": lambda: with_pickle(tensor_pickle(key="1")),
    "should have 4398046511104 bytes": lambda: with_pickle(tensor_pickle(count=2**40)),
    "storage '0' is damaged": lambda: with_pickle(tensor_pickle(sizes=(3,))),
    "'0' is damaged": lambda: with_pickle(tensor_pickle(offset=2**62)),
    "is damaged.*negative": lambda: with_pickle(tensor_pickle(strides=(-1,))),
    "bad arguments": lambda: with_pickle(tensor_pickle(strides=())),
    "too few for the storage": lambda: saved(torch.ones(999), _use_new_zipfile_serialization=False)[
        :500
    ],
    "has no end": lambda: with_pickle(b"X\xff\xff\xff\xff"),
    "memo index": lambda: with_pickle(b"Nr\xff\xff\xff\x7f"),
    "nest at most": lambda: with_pickle(b"N" + b"\x85" * 200_000),
    "at most 100000000 values": lambda: with_pickle(b"N" + b"q\0h\0\x86" * 60),
    "copied many times": lambda: with_pickle(
        b"c__builtin__\nset\nq\0](" + b"N" * 9000 + b"e\x85q\1" + b"h\0h\1R" * 9000
    ),
    "cannot hold the class 'torch.Size'": lambda: with_pickle(b"ctorch\nSize\n"),
    "bad attributes": lambda: with_pickle(b"ctorch\nSize\n}b"),
    "attributes to a value": lambda: with_pickle(b"ccollections\nOrderedDict\n)R}K\1Nsb"),
    "unhashable": lambda: with_pickle(b"}]Ns"),
    "utf-8": lambda: with_pickle(b"X\1\0\0\0\xff"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_cause_is_named(cause):
    data = BAD_FILES[cause]()
    with pytest.raises(CheckpointError, match=cause):
        load(data)


def test_the_handmade_pickle_is_sound_until_it_is_changed():
    assert load(with_pickle(tensor_pickle())).tolist() == [0, 0]


@pytest.mark.parametrize("is_zip", [True, False])
def test_every_truncation_is_refused(is_zip):
    data = saved(sample(), _use_new_zipfile_serialization=is_zip)
    for size in range(len(data)):
        with pytest.raises(CheckpointError):
            load(data[:size])


@pytest.mark.parametrize("kind", ["zip", "legacy", "safetensors"])
def test_random_damage_is_refused_or_harmless(kind):
    if kind == "safetensors":
        data = rushlight.safetensors.save({"a": rushlight.ones(2, 3), "b": rushlight.arange(2)})
    else:
        data = saved(sample(), _use_new_zipfile_serialization=kind == "zip")
    generator, refused = random.Random(0), 0
    for _ in range(3000):
        damaged = bytearray(data)
        for _ in range(generator.randint(1, 3)):
            damaged[generator.randrange(len(data))] = generator.choice([*data, 0xFF, 0x7F])
        try:
            repr(load(bytes(damaged)))
        except CheckpointError:
            refused += 1
    assert refused > 1000


def nested(depth):
    value = None
    for _ in range(depth):
        value = [value]
    return value


def test_the_deepest_nesting_that_is_saved_also_loads(tmp_path):
    rushlight.save(nested(256), tmp_path / "a")
    assert rushlight.load(tmp_path / "a") == nested(256)


def containing_itself():
    value = {}
    value["a"] = [value]
    return value


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: [random.Random()], TypeError, "random.Random"),
        (lambda: rushlight.nn.Linear(1, 1), TypeError, "state_dict"),
        (containing_itself, ValueError, "contains itself"),
        (lambda: nested(257), ValueError, "nest at most 256"),
        (lambda: nested(100_000), ValueError, "nest at most 256"),
    ],
)
def test_a_refused_value_leaves_the_earlier_file(tmp_path, make, error, cause):
    path = tmp_path / "a.pt"
    rushlight.save("earlier", path)
    with pytest.raises(error, match=cause):
        rushlight.save(make(), path)
    assert (rushlight.load(path), list(tmp_path.iterdir())) == ("earlier", [path])


@pytest.mark.parametrize("handler", ["SIG_IGN", "SIG_DFL"], ids=["write_fails", "process_dies"])
def test_a_save_that_stops_halfway_leaves_the_earlier_file(tmp_path, handler):
    path = tmp_path / "a.pt"
    rushlight.save("earlier", path)
    program = f"""if True:
        import resource, signal, sys, rushlight
        save = rushlight.save
        signal.signal(signal.SIGXFSZ, signal.{handler})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        save(rushlight.ones(100_000), sys.argv[1])
    """
    child = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert rushlight.load(path) == "earlier"
    if handler == "SIG_IGN":
        assert "File too large" in child.stderr
        assert list(tmp_path.iterdir()) == [path]
    else:
        assert child.returncode == -signal.SIGXFSZ


@pytest.mark.parametrize("kind", ["zip", "pt2"])
def test_save_during_concurrent_update_has_valid_crcs(tmp_path, kind):
    model, path = rushlight.nn.Linear(1024, 1024).requires_grad_(False), tmp_path / "state"
    traced = rushlight.jit.trace(model, rushlight.ones(1, 1024))
    weight, stop = traced.state_dict()["weight"], threading.Event()

    def update_weight():
        while not stop.is_set():
            weight.add_(1)

    thread = threading.Thread(target=update_weight)
    thread.start()
    try:
        for _ in range(5):
            if kind == "zip":
                rushlight.save({"weight": weight}, path)
                assert rushlight.load(path)["weight"].shape == (1024, 1024)
            else:
                rushlight.jit.save(traced, path)
                assert rushlight.jit.load(path).weight.shape == (1024, 1024)
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("save", [rushlight.save, rushlight.safetensors.save_file])
def test_tensor_changed_between_writes_gives_readable_file(save):
    first, second = rushlight.zeros(1 << 18), rushlight.zeros(1 << 18)

    class MutatingFile(io.BytesIO):
        def write(self, data):
            first.add_(1)
            second.data = rushlight.zeros(3, dtype=rushlight.float64)
            return super().write(data)

    save({"first": first, "second": second}, file := MutatingFile())
    loaded = load(file.getvalue())
    assert loaded["first"][-1] > 0
    assert loaded["second"].shape == (1 << 18,)


def test_save_to_path_of_open_temporary_file():
    with tempfile.NamedTemporaryFile() as file:
        rushlight.save(rushlight.ones(2), file.name)
        assert rushlight.load(file).tolist() == [1, 1]


@pytest.mark.parametrize("lock", [fcntl.flock, fcntl.lockf])
def test_save_does_not_wait_for_lock_held_by_caller(tmp_path, lock):
    with (tmp_path / "a.pt").open("w+b") as file:
        lock(file, fcntl.LOCK_EX)
        rushlight.save(1, file.name)
        assert rushlight.load(file) == 1


@pytest.mark.parametrize("target", ["missing", "empty", "descriptor"])
def test_concurrent_saves_leave_one_complete_file(tmp_path, target):
    def save_constant(path, value):
        rushlight.save(rushlight.full((200_000 * value,), value), path)

    with (tmp_path / "a.pt").open("wb") as file, ThreadPoolExecutor(4) as pool:
        path = f"/dev/fd/{file.fileno()}" if target == "descriptor" else file.name
        if target == "missing":
            Path(path).unlink()
        list(pool.map(save_constant, [path] * 4, range(1, 5)))
        loaded = rushlight.load(path)
    assert loaded.unique().tolist() == [len(loaded) // 200_000]
    assert [entry.name for entry in tmp_path.iterdir()] == ["a.pt"]


def test_mapped_file_is_not_overwritten_in_place(tmp_path):
    rushlight.save(rushlight.ones(5000), tmp_path / "a.pt")
    with (tmp_path / "a.pt").open("r+b") as file:
        path = f"/dev/fd/{file.fileno()}"
        mapped = rushlight.load(path, mmap=True)
        with pytest.raises(OSError, match="mmap"):
            rushlight.save(2, path)
        assert mapped.sum() == 5000
        del mapped
        rushlight.save(2, path)
        assert rushlight.load(file) == 2


def test_save_preserves_access_control_list(tmp_path):
    path, name = tmp_path / "a.pt", "system.posix_acl_access"
    rushlight.save(1, path)
    # The owner, user 1234, the group, the mask and others, as in linux/posix_acl_xattr.h.
    entries = [(0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    try:
        os.setxattr(path, name, access_list)
    except OSError as error:
        pytest.skip(f"the file system has no access control lists: {error}")
    rushlight.save(2, path)
    assert os.getxattr(path, name) == access_list


def test_a_pipe_is_written_rather_than_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=rushlight.save, args=([1, 2], tmp_path / "pipe"))
    writer.start()
    with (tmp_path / "pipe").open("rb") as pipe:
        assert rushlight.load(pipe) == [1, 2]
    writer.join()


def test_errors_of_the_system_have_their_python_types(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        rushlight.load(tmp_path / "missing")
    with pytest.raises(FileNotFoundError, match="missing"):
        rushlight.save(1, tmp_path / "missing" / "a.pt")
    with pytest.raises(IsADirectoryError):
        rushlight.load(tmp_path)
    with pytest.raises(IsADirectoryError):
        rushlight.save(1, tmp_path)
    with pytest.raises(ValueError, match="null"):
        rushlight.save(1, f"{tmp_path}/a\0b")
    with pytest.raises(TypeError, match="path"):
        rushlight.save("a.pt", rushlight.ones(1))


def test_an_exception_of_a_file_object_passes_through():
    class Failing(io.BytesIO):
        def write(self, data):
            raise KeyError("writing")

        def read(self, size):
            raise KeyError("reading")

    with pytest.raises(KeyError, match="writing"):
        rushlight.save(1, Failing())
    with pytest.raises(KeyError, match="reading"):
        rushlight.load(Failing(b"data"))
