"""Checkpoints that PyTorch reads and writes too. The runtime holds the formats."""

from __future__ import annotations

import io
import os
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

from rushlight import _C, _types
from rushlight._C import Tensor
from rushlight._storage import UntypedStorage

type FileLike = str | os.PathLike[str] | IO[bytes]
type MapLocation = (
    Callable[[UntypedStorage, str], UntypedStorage | None]
    | Mapping[str, str]
    | _types.device
    | str
    | None
)

# The C ABI's codes.
_TORCH, _TORCH_LEGACY, _SAFETENSORS = range(3)


class CheckpointError(pickle.UnpicklingError, RuntimeError):
    """A file is damaged, or holds what cannot be loaded. PyTorch raises one base or the other."""


def _int_to_bytes(number: int) -> bytes:
    return number.to_bytes(number.bit_length() // 8 + 1, "little", signed=True)


def _int_from_bytes(data: bytes) -> int:
    return int.from_bytes(data, "little", signed=True)


def _plain_form(obj: Any) -> object:
    """What is saved for an object of a class that a checkpoint lacks. The extension calls this."""
    kind = type(obj)
    if isinstance(obj, _types.NamedResults) and isinstance(obj, tuple):
        return tuple(obj)
    if kind.__module__ == "numpy" and kind.__name__ != "ndarray" and hasattr(obj, "item"):
        item = obj.item()
        if obj.dtype.kind in "biufcU" and type(item) is not kind:
            return item
    hint = "; save its state_dict()" if hasattr(obj, "state_dict") else ""
    raise TypeError(
        f"save: a checkpoint cannot hold a {kind.__module__}.{kind.__qualname__}, "
        f"only tensors, NumPy arrays and the standard library's data types{hint}"
    )


@contextmanager
def _system_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Gives an OSError from the runtime its number, and so its subclass."""
    try:
        yield
    except OSError as error:
        # The message names the file, which for a sharded checkpoint is not `path`.
        found = re.search(r"'(.*)': [^']*\(errno (\d+)\)$", str(error), re.DOTALL)
        if not found:
            raise
        number = int(found[2])
        filename = found[1] if found[1].isascii() else os.fspath(path)
        raise OSError(number, os.strerror(number), filename) from None


def _write(obj: object, attributes: object, format_code: int, f: FileLike) -> None:
    if isinstance(f, str | os.PathLike):
        with _system_errors(f):
            return _C._save(obj, attributes, format_code, os.fsencode(f))
    if not hasattr(f, "write"):
        raise TypeError(f"save: expected a path or a file object, but got {type(f).__name__}")

    def write_all(data: bytes) -> None:
        written: int | None = f.write(data)
        while isinstance(f, io.RawIOBase) and written != len(data):
            if not written:
                raise BlockingIOError("save: the file object takes no more bytes")
            data = data[written:]
            written = f.write(data)

    _C._save(obj, attributes, format_code, write_all)
    if hasattr(f, "flush"):
        f.flush()
    return None


def _relocation(map_location: MapLocation) -> Callable[[Tensor, str], Tensor | None] | str | None:
    if map_location is None:
        return None
    if isinstance(map_location, str | _types.device):
        return str(map_location)
    if isinstance(map_location, Mapping):
        return lambda data, place: data.to(map_location[place]) if place in map_location else None
    if not callable(map_location):
        raise TypeError(f"load: map_location cannot be of type {type(map_location).__name__}")

    def relocate(data: Tensor, place: str) -> Tensor | None:
        moved = map_location(UntypedStorage(data), place)
        if moved is not None and not isinstance(moved, UntypedStorage):
            raise TypeError(f"load: map_location must give a storage, not {type(moved).__name__}")
        return None if moved is None else moved._bytes

    return relocate


def _read(
    f: FileLike, map_location: MapLocation, mmap: bool, only_safetensors: bool
) -> tuple[Any, dict[str, str] | None]:
    """The object, and the metadata of a safetensors file."""
    options = _relocation(map_location), mmap, only_safetensors
    if isinstance(f, str | os.PathLike):
        with _system_errors(f):
            return _C._load(os.fsencode(f), *options)[:2]
    if not hasattr(f, "read") or isinstance(f, io.TextIOBase):
        raise TypeError(f"load: expected a path or a binary file, but got {type(f).__name__}")
    if not (f.seekable() if hasattr(f, "seekable") else hasattr(f, "seek")):
        return _C._load((f.read(), 0), *options)[:2]
    start = f.tell()

    def read_at(offset: int, size: int) -> bytes:
        f.seek(start + offset)
        data = f.read(size)
        while len(data) < size and (more := f.read(size - len(data))):
            data += more
        return data

    if type(f) is io.BytesIO:
        obj, metadata, end = _C._load((f.getvalue(), start), *options)
    else:
        f.seek(0, os.SEEK_END)
        obj, metadata, end = _C._load((read_at, max(f.tell() - start, 0)), *options)
    f.seek(start + end)
    return obj, metadata


def save(
    obj: object,
    f: FileLike,
    pickle_module: Any = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Writes tensors, and containers of them, to a path or a binary file.

    A path is replaced in one step and synced, so a save that fails leaves the existing file intact.
    """
    if pickle_module is not pickle or pickle_protocol != 2:
        raise NotImplementedError("save: only Python's pickle, at protocol 2, is written")
    _write(obj, None, _TORCH if _use_new_zipfile_serialization else _TORCH_LEGACY, f)


def load(
    f: FileLike,
    map_location: MapLocation = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
) -> Any:
    """Reads what `save` or PyTorch wrote, a safetensors file, or the index of a sharded one.

    It never runs code from the file: a class that needs any is an error, whatever `weights_only`
    allows. With `mmap`, tensors share a copy-on-write mapping of the file.
    """
    if pickle_module not in (None, pickle):
        raise NotImplementedError("load: another pickle_module could run code from the file")
    return _read(f, map_location, bool(mmap), only_safetensors=False)[0]
