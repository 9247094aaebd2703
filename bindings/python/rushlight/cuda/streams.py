"""Streams, which order a card's work, and events, which mark points in it."""

from __future__ import annotations

from contextlib import contextmanager

from rushlight import _C, _types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from rushlight._hints import DeviceLike

__all__ = [
    "Event",
    "Stream",
    "current_device",
    "current_stream",
    "default_stream",
    "set_stream",
    "stream",
]

_by_address: dict[int, Stream] = {}


def current_device() -> int:
    """The index of the device that "cuda" means on this thread."""
    return index_of(None)


def index_of(device: DeviceLike | None) -> int:
    """The index of a CUDA device, or of the current one. Raises an error if there is none such."""
    place = _types.device("cuda" if device is None else device)
    if place.type != "cuda":
        raise ValueError(f"expected a CUDA device, but got {place}")
    return _C.ops.empty(0, device=place).get_device()


class Stream:
    """A queue of work on one card. Work on different streams may overlap."""

    def __init__(self, device: DeviceLike | None = None, *, _is_default: bool = False) -> None:
        self._index = index_of(device)
        self._address, self.cuda_stream = _C._cuda_get_stream(self._index, _is_default)
        self.device = _types.device("cuda", self._index)
        _by_address[self._address] = self

    def record_event(self, event: Event | None = None) -> Event:
        """Marks the work that it has now, with `event` or a new one."""
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """Makes its later work wait for the event."""
        event.wait(self)

    def wait_stream(self, stream: Stream) -> None:
        """Makes its later work wait for the work that `stream` has now."""
        self.wait_event(stream.record_event())

    def query(self) -> bool:
        """Whether all of its work is done."""
        return _C._cuda_query_stream(self._address)

    def synchronize(self) -> None:
        """Waits until all of its work is done."""
        self.record_event().synchronize()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self._address == other._address

    def __hash__(self) -> int:
        return self._address

    def __repr__(self) -> str:
        return f"<rushlight.cuda.Stream device={self.device} cuda_stream={self.cuda_stream:#x}>"


class Event:
    """A point in a stream's work. Until it is recorded, it counts as passed."""

    def __init__(self, enable_timing: bool = False) -> None:
        self._keeps_time = enable_timing
        self._point: object = None

    def record(self, stream: Stream | None = None) -> None:
        """Marks the work that the stream, or the current one, has now."""
        self._point = _C._cuda_record_event((stream or current_stream())._address, self._keeps_time)

    def wait(self, stream: Stream | None = None) -> None:
        """Makes the later work of the stream, or of the current one, wait for it."""
        stream = stream or current_stream()
        if self._point:
            _C._cuda_hold_back(self._point, stream._index, stream.cuda_stream)

    def query(self) -> bool:
        """Whether it has passed."""
        return not self._point or _C._cuda_query_event(self._point)

    def synchronize(self) -> None:
        """Waits until it has passed."""
        if self._point:
            _C._cuda_wait_for_event(self._point)

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to another."""
        if not (self._point and end_event._point):
            raise ValueError("elapsed_time: both events must be recorded")
        return _C._cuda_elapsed(self._point, end_event._point)


def default_stream(device: DeviceLike | None = None) -> Stream:
    """The stream that a device starts with, which is also PyTorch's default."""
    return Stream(device, _is_default=True)


def current_stream(device: DeviceLike | None = None) -> Stream:
    """The stream that this thread's ops on a device go to."""
    index = index_of(device)
    chosen = _by_address.get(_C._cuda_current_stream())
    return chosen if chosen and chosen._index == index else default_stream(device)


def set_stream(stream: Stream) -> None:
    """Makes a stream, and its device, current on this thread."""
    _C._cuda_set_stream(stream._address)


@contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    """Makes a stream current for the length of a `with` block. None changes nothing."""
    if stream is None:
        yield
        return
    before = _C._cuda_current_stream()
    set_stream(stream)
    try:
        yield
    finally:
        _C._cuda_set_stream(before)


def share_with_consumer(device: DeviceLike, handle: int | None) -> None:
    """Orders a stream, as DLPack names it, after the current one. -1 asks for no order."""
    if handle == 0 or not isinstance(handle, int | None) or (handle or 1) < -1:
        raise BufferError(f"{handle!r} does not name a CUDA stream")
    own = current_stream(device)
    if handle != -1 and (handle or 1) != dlpack_handle(device):
        _C._cuda_hold_back(own.record_event()._point, own._index, handle or 1)


def dlpack_handle(device: DeviceLike) -> int:
    """The current stream, as DLPack names it: 1 is the default one."""
    return current_stream(device).cuda_stream or 1
