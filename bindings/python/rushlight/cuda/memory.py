"""A card's memory, in bytes. What tensors give up stays reserved, for reuse."""

from __future__ import annotations

from rushlight import _C
from rushlight.cuda.devices import is_available
from rushlight.cuda.streams import index_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rushlight._hints import DeviceLike

__all__ = [
    "empty_cache",
    "max_memory_allocated",
    "max_memory_reserved",
    "mem_get_info",
    "memory_allocated",
    "memory_reserved",
    "memory_stats",
    "reset_peak_memory_stats",
]

_NAMES = [
    f"{kind}_bytes.all.{when}" for kind in ("allocated", "reserved") for when in ("current", "peak")
]


def _counts(device: DeviceLike | None) -> tuple[int, ...]:
    return _C._cuda_memory(index_of(device)) if is_available() else (0,) * len(_NAMES)


def memory_stats(device: DeviceLike | None = None) -> dict[str, int]:
    """The current and peak bytes that are allocated and reserved, under PyTorch's names."""
    return dict(zip(_NAMES, _counts(device), strict=True))


def memory_allocated(device: DeviceLike | None = None) -> int:
    """What tensors hold."""
    return _counts(device)[0]


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    """The peak of `memory_allocated`."""
    return _counts(device)[1]


def memory_reserved(device: DeviceLike | None = None) -> int:
    """What has been taken from the driver."""
    return _counts(device)[2]


def max_memory_reserved(device: DeviceLike | None = None) -> int:
    """The peak of `memory_reserved`."""
    return _counts(device)[3]


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    """Starts the peaks again from the current figures."""
    index = index_of(device)
    _C._cuda_reset_peaks(index)


def mem_get_info(device: DeviceLike | None = None) -> tuple[int, int]:
    """The free and the total memory, as the driver counts them."""
    index = index_of(device)
    total, free = _C._cuda_info(index)[4:]
    return free, total


def empty_cache() -> None:
    """Returns to the driver the reserved memory that no tensor holds."""
    if is_available():
        _C._cuda_empty_cache()
