"""The iterators of a DataLoader. After an exception, `next` continues with the same epoch."""

from __future__ import annotations

import itertools
import math
import multiprocessing
import pickle
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

from rushlight.utils.data.fetch import Fetcher
from rushlight.utils.data.pool import WorkerPool
from rushlight.utils.data.sampler import draw_seed
from rushlight.utils.data.worker import ReplyKind

if TYPE_CHECKING:
    from rushlight.utils.data.dataloader import DataLoader


class LoaderIterator(Iterator[Any]):
    def __init__(self, loader: DataLoader[Any]) -> None:
        is_batched = loader.batch_sampler is not None
        self._fetcher = Fetcher(loader.dataset, loader.collate_fn, is_batched, loader.drop_last)
        self._index_sampler = loader._index_sampler
        # PyTorch's order of random draws: the sampler starts, then the seed is drawn, with or
        # without workers.
        self._sampler_iterator = iter(self._index_sampler)
        self._base_seed = draw_seed(loader.generator)

    def __len__(self) -> int:
        return len(self._index_sampler)

    def __getstate__(self) -> NoReturn:
        raise NotImplementedError("the iterator of a DataLoader cannot be pickled or copied")


class SingleProcessIterator(LoaderIterator):
    def __init__(self, loader: DataLoader[Any]) -> None:
        if loader.timeout:
            raise AssertionError(f"DataLoader: timeout={loader.timeout} requires num_workers > 0")
        super().__init__(loader)
        self._fetch_batch = self._fetcher.start_epoch()

    def __next__(self) -> Any:
        return self._fetch_batch(next(self._sampler_iterator))


class MultiProcessIterator(LoaderIterator):
    """Assigns batches to the workers round-robin, so a seed determines each worker's draws."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        super().__init__(loader)
        self._num_workers, self._timeout = loader.num_workers, loader.timeout
        self._is_persistent, self._in_order = loader.persistent_workers, loader.in_order
        self._prefetch_count = (loader.prefetch_factor or 2) * loader.num_workers
        # The worker id of each task whose batch has not been returned, by task id, oldest first.
        self._pending: dict[int, int] = {}
        self.pool = WorkerPool(
            self._fetcher,
            loader.num_workers,
            self._base_seed,
            loader.worker_init_fn,
            loader.multiprocessing_context or multiprocessing.get_context(),
        )
        self.start_epoch()

    def start_epoch(self) -> None:
        self._pending.clear()
        self.pool.start_epoch()
        # For the first epoch this restarts the sampler, as PyTorch does; `__iter__` may draw.
        self._sampler_iterator = iter(self._index_sampler)
        self._active_workers = set(range(self._num_workers))
        self._worker_cycle = itertools.cycle(range(self._num_workers))
        self._submit_tasks(self._prefetch_count)

    def _select_worker(self) -> int:
        if not self._in_order:
            return min(self._active_workers, key=list(self._pending.values()).count)
        return next(filter(self._active_workers.__contains__, self._worker_cycle))

    def _submit_tasks(self, pending_count: int) -> None:
        while self._active_workers and len(self._pending) < pending_count:
            try:
                indices = next(self._sampler_iterator)
            except StopIteration:
                return
            worker_id = self._select_worker()
            self._pending[self.pool.submit_task(worker_id, indices)] = worker_id

    def _wait_for_task(self) -> int:
        """The id of the next task that has a reply, or whose worker has exited."""
        deadline = time.monotonic() + (self._timeout or math.inf)
        while True:
            candidates = itertools.islice(self._pending.items(), 1 if self._in_order else None)
            for task_id, worker_id in candidates:
                if task_id in self.pool.replies or self.pool.has_exited(worker_id):
                    return task_id
            if (remaining := deadline - time.monotonic()) <= 0:
                raise RuntimeError(f"DataLoader timed out after {self._timeout} seconds")
            self.pool.wait_for_event(remaining)

    def _take_reply(self, task_id: int) -> tuple[ReplyKind, Any]:
        """The task stays pending until the end, so that an interrupted call can be repeated."""
        worker_id = self._pending[task_id]
        try:
            if task_id in self.pool.replies:
                kind, value = pickle.loads(self.pool.replies[task_id])
            else:
                self._active_workers.discard(worker_id)
                kind, value = ReplyKind.ERROR, self.pool.create_exit_error(worker_id)
        except Exception as error:
            kind, value = ReplyKind.ERROR, error
        if kind is ReplyKind.END_OF_STREAM:
            self._active_workers.discard(worker_id)
        del self._pending[task_id]
        self.pool.replies.pop(task_id, None)
        return kind, value

    def __next__(self) -> Any:
        while True:
            # The extra task replaces the one that this call returns.
            self._submit_tasks(self._prefetch_count + 1)
            if not self._pending:
                if not self._is_persistent:
                    self._active_workers.clear()
                    self.pool.close()
                raise StopIteration
            kind, value = self._take_reply(self._wait_for_task())
            if kind is ReplyKind.BATCH:
                return value
            if kind is ReplyKind.ERROR:
                try:
                    raise value
                finally:
                    del value  # A cycle through the traceback would keep the workers alive.
