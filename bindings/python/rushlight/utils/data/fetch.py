"""Loads one batch from a dataset, in the main process or in a worker."""

import itertools
from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import rushlight
from rushlight._C import Tensor
from rushlight.utils.data.collate import default_collate
from rushlight.utils.data.dataset import IterableDataset, Subset, TensorDataset, get_examples


def _gather_rows(dataset: Any, indices: Any) -> list[Tensor] | None:
    """The collated batch of a TensorDataset, or of a Subset of one, with one op for each tensor.

    Returns None unless each index selects one row.
    """
    while type(indices) is list and indices:
        if set(map(type, indices)) != {int}:
            if any(type(index) is bool or not isinstance(index, Integral) for index in indices):
                return None
            indices = list(map(int, indices))
        if type(dataset) is TensorDataset:
            rows = rushlight.tensor(indices)
            return [tensor[rows].contiguous() for tensor in dataset.tensors]
        if not isinstance(dataset.indices, Tensor):
            indices = [dataset.indices[index] for index in indices]
        elif dataset.indices.dtype == rushlight.int64:
            indices = dataset.indices[rushlight.tensor(indices)].tolist()
        else:
            return None
        dataset = dataset.dataset
    return None


def _is_tensor_dataset(dataset: Any) -> bool:
    while type(dataset) is Subset:
        dataset = dataset.dataset
    return type(dataset) is TensorDataset and all(
        isinstance(tensor, Tensor) for tensor in dataset.tensors
    )


class Fetcher(NamedTuple):
    """The loader's settings that determine the contents of a batch."""

    dataset: Any
    collate_fn: Callable[[Any], Any]
    is_batched: bool
    drop_last: bool

    @property
    def is_iterable(self) -> bool:
        return isinstance(self.dataset, IterableDataset)

    def start_epoch(self) -> Callable[[Any], Any]:
        """Returns a function from a sampler's item to its batch, which stays usable after an error.

        For an IterableDataset, the function raises StopIteration at the end of the stream.
        """
        dataset, collate_fn = self.dataset, self.collate_fn
        if self.is_iterable:
            return self._start_stream()
        if not self.is_batched:
            return lambda index: collate_fn(dataset[index])
        if collate_fn is default_collate and _is_tensor_dataset(dataset):
            return lambda indices: (
                _gather_rows(dataset, indices) or collate_fn(get_examples(dataset, indices))
            )
        return lambda indices: collate_fn(get_examples(dataset, indices))

    def _start_stream(self) -> Callable[[Any], Any]:
        stream, is_exhausted = iter(self.dataset), False
        if not self.is_batched:
            return lambda _: self.collate_fn(next(stream))

        def fetch_batch(indices: list[None]) -> Any:
            nonlocal is_exhausted
            count = 0 if is_exhausted else len(indices)
            # This calls only `__next__`: the stream's `__iter__` may be missing, or may rewind it.
            examples = list(map(next, itertools.repeat(stream, count)))
            is_exhausted = len(examples) < len(indices)
            if not examples or (is_exhausted and self.drop_last):
                raise StopIteration
            return self.collate_fn(examples)

        return fetch_batch
