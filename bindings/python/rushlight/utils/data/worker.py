"""The code that runs in a worker process."""

from __future__ import annotations

import contextlib
import enum
import importlib.util
import multiprocessing
import os
import pickle
import queue
import random
import signal
import socket
import threading
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import rushlight
from rushlight.utils.data.channel import Channel
from rushlight.utils.data.fetch import Fetcher


class WorkerInfo(NamedTuple):
    id: int
    num_workers: int
    seed: int
    dataset: Any


class ReplyKind(enum.IntEnum):
    """A worker answers each task with a pickle of one of these and a value."""

    BATCH = enum.auto()
    ERROR = enum.auto()
    END_OF_STREAM = enum.auto()


_worker_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """Which worker this process is, or None in the main process."""
    return _worker_info


def import_numpy_random() -> ModuleType | None:
    """`numpy.random` if NumPy is installed. A dataset may import it only when it is indexed."""
    return importlib.import_module("numpy.random") if importlib.util.find_spec("numpy") else None


def _seed_generators(info: WorkerInfo) -> None:
    rushlight.manual_seed(info.seed)
    random.seed(info.seed)
    if numpy_random := import_numpy_random():
        # NumPy and `random` both use MT19937, so equal seeds could give them equal streams.
        high_bits, low_bits = divmod(info.seed - info.id, 2**32)
        sequence = numpy_random.SeedSequence([info.id, low_bits, high_bits, 0])
        numpy_random.seed(sequence.generate_state(4))


def _pickle_error(error: Exception) -> bytes:
    reply = pickle.dumps((ReplyKind.ERROR, error))
    pickle.loads(reply)  # Raises here what it would raise in the main process.
    return reply


def _encode_error(error: Exception, worker_id: int) -> bytes:
    """A reply with `error`, or with a substitute if `error` does not survive pickling."""
    description = f"Raised in DataLoader worker {worker_id}:\n{traceback.format_exc()}"
    error.add_note(description)
    with contextlib.suppress(Exception):
        return _pickle_error(error)
    with contextlib.suppress(Exception):
        return _pickle_error(type(error)(description))
    return _pickle_error(RuntimeError(description))


class _TaskRunner:
    def __init__(
        self, fetcher: Fetcher, worker_id: int, worker_init_fn: Callable[[int], object] | None
    ) -> None:
        self._fetcher, self._worker_id = fetcher, worker_id
        self._epoch: int | None = None
        self._fetch_batch: Callable[[Any], Any] | None = None
        self._init_error: bytes | None = None
        try:
            if worker_init_fn is not None:
                worker_init_fn(worker_id)
        except Exception as error:
            self._init_error = _encode_error(error, worker_id)

    def run_task(self, request: bytes) -> bytes:
        try:
            epoch, indices = pickle.loads(request)
            if epoch != self._epoch:
                self._epoch, self._fetch_batch = epoch, None
            elif self._fetch_batch is None and self._fetcher.is_iterable:
                raise StopIteration  # The stream failed to start, and has reported that.
            if self._init_error is not None:
                return self._init_error
            self._fetch_batch = self._fetch_batch or self._fetcher.start_epoch()
            reply = ReplyKind.BATCH, self._fetch_batch(indices)
            return pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            if isinstance(error, StopIteration) and self._fetcher.is_iterable:
                return pickle.dumps((ReplyKind.END_OF_STREAM, None))
            return _encode_error(error, self._worker_id)


def _exit_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os._exit(0)


def run_worker(
    info: WorkerInfo,
    fetcher: Fetcher,
    worker_init_fn: Callable[[int], object] | None,
    connection: socket.socket,
) -> None:
    """Answers tasks in order, until the main process disconnects."""
    global _worker_info
    _worker_info = info
    # Ctrl-C signals the whole process group, and persistent workers must outlive it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    rushlight.set_num_threads(1)
    _seed_generators(info)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    tasks: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()
    disconnected = threading.Event()

    def on_disconnect() -> None:
        disconnected.set()
        tasks.put(None)

    channel = Channel(connection, lambda *task: tasks.put(task), on_disconnect)
    runner = _TaskRunner(fetcher, info.id, worker_init_fn)
    for task_id, request in iter(tasks.get, None):
        if disconnected.is_set():
            break
        channel.send(task_id, runner.run_task(request))
