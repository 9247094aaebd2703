"""The main process's side of the workers."""

from __future__ import annotations

import contextlib
import itertools
import multiprocessing.util
import pickle
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from rushlight.utils.data.channel import Channel
from rushlight.utils.data.fetch import Fetcher
from rushlight.utils.data.worker import WorkerInfo, import_numpy_random, run_worker

# How long a worker may take to finish its current batch at shutdown, before it is killed.
_SHUTDOWN_TIMEOUT_SECONDS = 5.0
# A worker's own child can hold its socket open, so a disconnection does not reveal every exit.
_EXIT_POLL_SECONDS = 1.0


class _Inbox:
    """The replies that have arrived, by task id. The channels' threads write to it."""

    def __init__(self) -> None:
        self.replies: dict[int, bytes] = {}
        self.first_task_id = 0
        # A binary semaphore. A Condition is Python code, which KeyboardInterrupt can leave locked.
        self._wakeup = threading.Lock()

    def add_reply(self, task_id: int, reply: bytes) -> None:
        if task_id >= self.first_task_id:
            self.replies[task_id] = reply
        self.notify_waiter()

    def notify_waiter(self) -> None:
        with contextlib.suppress(RuntimeError):  # It has been notified already.
            self._wakeup.release()

    def wait_for_notification(self, timeout: float) -> bool:
        return self._wakeup.acquire(timeout=timeout)


class _Worker:
    def __init__(self, process: Any, connection: socket.socket, inbox: _Inbox) -> None:
        self.process, self.connection, self._inbox = process, connection, inbox
        self.channel: Channel | None = None
        self.has_exited = False

    def open_channel(self) -> None:
        self.channel = Channel(self.connection, self._inbox.add_reply, self._on_disconnect)

    def _on_disconnect(self) -> None:
        self.has_exited = True
        self._inbox.notify_waiter()

    def disconnect(self) -> None:
        if self.channel is None:
            self.connection.shutdown(socket.SHUT_RDWR)
            self.connection.close()
        else:
            self.channel.close()


def _stop_workers(workers: list[_Worker]) -> None:
    """Sends no SIGTERM, since a handler may ignore it or take it for a preemption."""
    deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
    try:
        for worker in workers:
            worker.disconnect()
        for worker in workers:
            worker.process.join(max(deadline - time.monotonic(), 0))
    finally:
        for worker in workers:
            worker.process.kill()
            worker.process.join()


class WorkerPool:
    """Worker processes, which stop when the pool is closed or collected, or the program exits."""

    def __init__(
        self,
        fetcher: Fetcher,
        num_workers: int,
        base_seed: int,
        worker_init_fn: Callable[[int], object] | None,
        context: Any,
    ) -> None:
        self._workers: list[_Worker] = []
        self._inbox = _Inbox()
        self._task_ids = itertools.count()
        # With a priority, this runs before multiprocessing's exit handler, which would send SIGTERM
        # and then wait with no timeout.
        self._finalizer = multiprocessing.util.Finalize(
            self, _stop_workers, (self._workers,), exitpriority=10
        )
        if context.get_start_method() == "fork":
            import_numpy_random()  # Once, and not in each worker of each epoch.
        for worker_id in range(num_workers):
            info = WorkerInfo(worker_id, num_workers, base_seed + worker_id, fetcher.dataset)
            self._start_worker(context, (info, fetcher, worker_init_fn))
        # The threads start after the last fork.
        for worker in self._workers:
            worker.open_channel()

    def _start_worker(self, context: Any, arguments: tuple[Any, ...]) -> None:
        connection, worker_connection = socket.socketpair()
        process = context.Process(
            target=run_worker, args=(*arguments, worker_connection), daemon=True
        )
        with worker_connection, contextlib.ExitStack() as on_error:
            on_error.callback(connection.close)
            try:
                process.start()
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                error.add_note(
                    f"DataLoader: the start method {context.get_start_method()!r} pickles dataset,"
                    " collate_fn and worker_init_fn. Define them at module level, or pass"
                    " multiprocessing_context='fork'."
                )
                raise
            on_error.pop_all()
        self._workers.append(_Worker(process, connection, self._inbox))

    def close(self) -> None:
        self._finalizer()

    @property
    def replies(self) -> dict[int, bytes]:
        return self._inbox.replies

    def start_epoch(self) -> None:
        """Discards the replies to all earlier tasks, including those that have yet to arrive."""
        self._inbox.first_task_id = next(self._task_ids)
        self._inbox.replies.clear()

    def submit_task(self, worker_id: int, indices: Any) -> int:
        """Returns the task's id."""
        task_id, channel = next(self._task_ids), self._workers[worker_id].channel
        assert channel is not None
        # first_task_id differs for each epoch, so it serves as the id of the epoch.
        channel.send(task_id, pickle.dumps((self._inbox.first_task_id, indices)))
        return task_id

    def wait_for_event(self, timeout: float) -> None:
        """Returns when a reply arrives, a worker exits or `timeout` elapses, or earlier."""
        if not self._inbox.wait_for_notification(min(timeout, _EXIT_POLL_SECONDS)):
            for worker in self._workers:
                if not worker.has_exited and not worker.process.is_alive():
                    worker.disconnect()

    def has_exited(self, worker_id: int) -> bool:
        """Whether the worker will send no more replies."""
        return self._workers[worker_id].has_exited

    def are_all_workers_alive(self) -> bool:
        return all(not worker.has_exited and worker.process.is_alive() for worker in self._workers)

    def create_exit_error(self, worker_id: int) -> RuntimeError:
        process = self._workers[worker_id].process
        process.join(_EXIT_POLL_SECONDS)
        message = (
            f"DataLoader worker {worker_id} (pid {process.pid}) exited unexpectedly"
            f" with exit code {process.exitcode}"
        )
        return RuntimeError(message)
