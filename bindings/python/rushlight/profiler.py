"""Where the time goes, op by op."""

import contextlib
import enum
import json
import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rushlight import _C


class ProfilerActivity(enum.Enum):
    CPU = 0
    CUDA = 2


@dataclass
class FunctionEvent:
    """One call, or the sum of `count` calls. Times are in microseconds."""

    name: str
    input_shapes: list[list[int]]
    start: float
    count: int = 1
    cpu_time_total: float = 0
    self_cpu_time_total: float = 0  # Without that of the events inside it.

    @property
    def key(self) -> str:
        return self.name

    @property
    def cpu_time(self) -> float:
        return self.cpu_time_total / self.count


def _duration(microseconds: float) -> str:
    scale, unit = next(
        p for p in ((1e6, "s"), (1e3, "ms"), (1, "us")) if p[0] <= max(microseconds, 1)
    )
    return f"{microseconds / scale:.3f}{unit}"


class EventList(list[FunctionEvent]):
    def table(self, sort_by: str | None = None, row_limit: int = 100) -> str:
        """A row for each event, the greatest `sort_by` first. A `row_limit` of -1 shows all."""
        events = sorted(self, key=lambda e: getattr(e, sort_by), reverse=True) if sort_by else self
        total = sum(event.self_cpu_time_total for event in self)
        has_shapes = any(event.input_shapes for event in self)
        heading = ["Name", "Self CPU %", "Self CPU", "CPU total", "CPU time avg", "# of Calls"]
        rows = [heading + ["Input Shapes"] * has_shapes]
        for event in events if row_limit < 0 else events[:row_limit]:
            times = event.self_cpu_time_total, event.cpu_time_total, event.cpu_time
            share = f"{event.self_cpu_time_total / (total or 1):.2%}"
            cells = [event.name, share, *map(_duration, times), str(event.count)]
            rows.append(cells + [str(event.input_shapes)] * has_shapes)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ("  ".join(map(str.rjust, row, widths)) for row in rows)
        return "\n".join([*lines, f"Self CPU time total: {_duration(total)}"])


class profile:
    """Records the ops, backward steps and model steps that this thread runs inside the block."""

    def __init__(
        self, *, activities: Iterable[ProfilerActivity] | None = None, record_shapes: bool = False
    ) -> None:
        if activities is not None and set(activities) != {ProfilerActivity.CPU}:
            raise NotImplementedError("profile: only ProfilerActivity.CPU can be recorded")
        self._record_shapes = bool(record_shapes)
        self._events: EventList | None = None

    def start(self) -> None:
        _C._start_profile(self._record_shapes)
        self._thread = threading.get_native_id()

    def stop(self) -> None:
        self._events, unfinished = EventList(), list[FunctionEvent]()
        for name, shapes, nanoseconds in _C._stop_profile():
            if name:
                unfinished.append(FunctionEvent(name, [*map(list, shapes)], nanoseconds / 1000))
                self._events.append(unfinished[-1])
            elif unfinished:
                event = unfinished.pop()
                event.cpu_time_total = nanoseconds / 1000 - event.start
                event.self_cpu_time_total += event.cpu_time_total
                if unfinished:
                    unfinished[-1].self_cpu_time_total -= event.cpu_time_total
        for event in unfinished:
            event.cpu_time_total, event.self_cpu_time_total = -event.self_cpu_time_total, 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def events(self) -> EventList:
        """Each call, in the order that they began."""
        if self._events is None:
            raise RuntimeError("profile: there are no events until the profile has stopped")
        return self._events

    def key_averages(self, group_by_input_shape: bool = False) -> EventList:
        """The calls of each op, added up."""
        sums: dict[str, FunctionEvent] = {}
        for event in self.events():
            shapes = event.input_shapes if group_by_input_shape else []
            total = sums.setdefault(
                f"{event.name} {shapes}", FunctionEvent(event.name, shapes, event.start, 0)
            )
            total.count += 1
            total.cpu_time_total += event.cpu_time_total
            total.self_cpu_time_total += event.self_cpu_time_total
        return EventList(sums.values())

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a file for Perfetto or chrome://tracing."""
        events = [
            {"name": event.name, "ph": "X", "ts": event.start, "dur": event.cpu_time_total}
            | {"pid": os.getpid(), "tid": self._thread, "args": {"Input Dims": event.input_shapes}}
            for event in self.events()
        ]
        Path(path).write_text(json.dumps({"traceEvents": events}), "utf-8")


@contextlib.contextmanager
def record_function(name: str) -> Iterator[None]:
    """Gives a block, or a function that it decorates, a row of its own."""
    _C._mark_profile(name or "unnamed")
    try:
        yield
    finally:
        _C._mark_profile("")
