"""The safetensors format, with the functions of `safetensors.torch`."""

import io
from collections.abc import Mapping

from rushlight import _types
from rushlight._C import Tensor
from rushlight.serialization import _SAFETENSORS, FileLike, _read, _write


def save_file(
    tensors: Mapping[str, Tensor], filename: FileLike, metadata: Mapping[str, str] | None = None
) -> None:
    """Writes each tensor's elements, whatever its strides. Shared memory is repeated."""
    if not isinstance(tensors, Mapping):
        raise TypeError(f"save_file: expected a dict of tensors, but got {type(tensors).__name__}")
    plain = {name: t.detach() if isinstance(t, Tensor) else t for name, t in tensors.items()}
    _write(plain, dict(metadata) if metadata else None, _SAFETENSORS, filename)


def save(tensors: Mapping[str, Tensor], metadata: Mapping[str, str] | None = None) -> bytes:
    """The bytes that `save_file` would write."""
    buffer = io.BytesIO()
    save_file(tensors, buffer, metadata)
    return buffer.getvalue()


def load_file(
    filename: FileLike, device: _types.device | str | int = "cpu", *, mmap: bool = False
) -> dict[str, Tensor]:
    """The tensors of a file, or of all the shards that a `model.safetensors.index.json` lists.

    With `mmap`, they share a copy-on-write mapping of their file.
    """
    tensors: dict[str, Tensor] = _read(filename, _types.device(device), mmap, True)[0]
    return tensors


def load(data: bytes) -> dict[str, Tensor]:
    """The tensors in bytes from `save`."""
    return load_file(io.BytesIO(data))


def load_metadata(filename: FileLike) -> dict[str, str]:
    """The `metadata` that a file was saved with."""
    return _read(filename, "cpu", not hasattr(filename, "read"), True)[1] or {}
