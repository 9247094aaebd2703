"""Batches of examples."""

import itertools
import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.context import BaseContext
from typing import Any

from rushlight._C import Generator
from rushlight.utils.data.collate import default_collate, default_convert
from rushlight.utils.data.dataset import IterableDataset
from rushlight.utils.data.iterators import (
    LoaderIterator,
    MultiProcessIterator,
    SingleProcessIterator,
)
from rushlight.utils.data.sampler import (
    BatchSampler,
    RandomSampler,
    SequentialSampler,
    count_batches,
)
from rushlight.utils.data.worker import get_worker_info

__all__ = ["DataLoader", "default_collate", "default_convert", "get_worker_info"]

# The samplers and the persistent workers are built from these, and would not see a new value.
_READ_ONLY_ATTRIBUTES = frozenset(
    ["batch_sampler", "batch_size", "dataset", "drop_last", "persistent_workers", "sampler"]
)


def _check_argument(is_valid: object, message: str) -> None:
    if not is_valid:
        raise ValueError(f"DataLoader: {message}")


class DataLoader[Item]:
    """Iterates over a dataset in batches, which `num_workers` processes can prefetch.

    `pin_memory` only permits an optimization, and changes no batch.
    """

    _is_initialized = False

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: Any = None,
        generator: Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        in_order: bool = True,
    ) -> None:
        _check_argument(num_workers >= 0, f"num_workers must be non-negative, not {num_workers}")
        _check_argument(timeout >= 0, f"timeout must be non-negative, not {timeout}")
        if prefetch_factor is not None:
            _check_argument(num_workers, "prefetch_factor requires num_workers > 0")
            _check_argument(
                prefetch_factor > 0, f"prefetch_factor must be positive, not {prefetch_factor}"
            )
        elif num_workers:
            prefetch_factor = 2
        if persistent_workers:
            _check_argument(num_workers, "persistent_workers requires num_workers > 0")
        _check_argument(
            not shuffle or sampler is None, "sampler is mutually exclusive with shuffle"
        )
        has_order = shuffle or sampler is not None
        if batch_sampler is not None:
            _check_argument(
                batch_size == 1 and not has_order and not drop_last,
                "batch_sampler cannot be used with batch_size, shuffle, sampler and drop_last",
            )
            batch_size = None
        elif drop_last:
            _check_argument(batch_size is not None, "drop_last requires a batch_size")

        if isinstance(dataset, IterableDataset):
            _check_argument(
                not has_order and batch_sampler is None,
                "an IterableDataset takes no shuffle, sampler or batch_sampler",
            )
            sampler = _InfiniteSampler()
        elif shuffle:
            sampler = RandomSampler(dataset, generator=generator)
        elif sampler is None:
            sampler = SequentialSampler(dataset)
        if batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        if collate_fn is None:
            collate_fn = default_convert if batch_sampler is None else default_collate

        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler, self.batch_sampler, self.generator = sampler, batch_sampler, generator
        self.collate_fn, self.pin_memory, self.in_order = collate_fn, pin_memory, in_order
        self.num_workers, self.worker_init_fn, self.timeout = num_workers, worker_init_fn, timeout
        self.prefetch_factor, self.persistent_workers = prefetch_factor, persistent_workers
        self.multiprocessing_context = multiprocessing_context
        self._iterator: MultiProcessIterator | None = None
        self._is_initialized = True

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_initialized and name in _READ_ONLY_ATTRIBUTES:
            raise ValueError(f"DataLoader: {name} cannot be set after initialization")
        super().__setattr__(name, value)

    @property
    def multiprocessing_context(self) -> Any:
        return self._multiprocessing_context

    @multiprocessing_context.setter
    def multiprocessing_context(self, context: Any) -> None:
        if context is not None:
            _check_argument(self.num_workers, "multiprocessing_context requires num_workers > 0")
            if isinstance(context, str):
                context = multiprocessing.get_context(context)
            if not isinstance(context, BaseContext):
                raise TypeError(
                    "DataLoader: multiprocessing_context must be a context or the name of a start"
                    f" method, not {context!r}"
                )
        self._multiprocessing_context = context

    @property
    def _index_sampler(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __len__(self) -> int:
        if isinstance(self.sampler, _InfiniteSampler):
            return count_batches(len(self.dataset), self.batch_size or 1, self.drop_last)
        return len(self._index_sampler)

    def __iter__(self) -> LoaderIterator:
        if not self.num_workers:
            return SingleProcessIterator(self)
        if not self.persistent_workers:
            return MultiProcessIterator(self)
        # As in PyTorch, persistent workers have one iterator, which each call rewinds.
        if self._iterator is not None and self._iterator.pool.are_all_workers_alive():
            self._iterator.start_epoch()
        else:
            self._iterator = MultiProcessIterator(self)
        return self._iterator


class _InfiniteSampler:
    """The sampler of an IterableDataset, whose stream decides when the epoch ends."""

    def __iter__(self) -> Iterator[Any]:
        return itertools.repeat(None)
