"""Which cards there are, and which one is current."""

from __future__ import annotations

from typing import NamedTuple

from rushlight import _C
from rushlight.cuda.streams import current_stream, index_of, set_stream, stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from rushlight._hints import DeviceLike

__all__ = [
    "device",
    "device_count",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "is_available",
    "is_bf16_supported",
    "set_device",
    "synchronize",
]


class Properties(NamedTuple):
    name: str
    major: int
    minor: int
    multi_processor_count: int
    total_memory: int


def device_count() -> int:
    """How many CUDA devices can be used."""
    return _C._cuda_device_count()


def is_available() -> bool:
    """Whether a CUDA device can be used."""
    return device_count() > 0


def is_bf16_supported() -> bool:
    """Whether the current device has bfloat16 instructions."""
    return is_available() and get_device_properties().major >= 8


def get_device_properties(device: DeviceLike | None = None) -> Properties:
    """A device's name, compute capability, processors and bytes of memory."""
    index = index_of(device)
    return Properties(*_C._cuda_info(index)[:5])


def get_device_name(device: DeviceLike | None = None) -> str:
    """A device's name."""
    return get_device_properties(device).name


def get_device_capability(device: DeviceLike | None = None) -> tuple[int, int]:
    """The major and minor number of a device's compute capability."""
    return get_device_properties(device)[1:3]


def set_device(device: DeviceLike) -> None:
    """Chooses the device that "cuda" means on this thread."""
    set_stream(current_stream(device))


def device(device: DeviceLike | None) -> AbstractContextManager[None]:
    """As `set_device`, for the length of a `with` block. None changes nothing."""
    return stream(None if device is None else current_stream(device))


def synchronize(device: DeviceLike | None = None) -> None:
    """Waits for all the work on a device."""
    index = index_of(device)
    _C._cuda_synchronize(index)
