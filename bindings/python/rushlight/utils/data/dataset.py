"""Collections of examples."""

from __future__ import annotations

import bisect
import itertools
import math
import operator
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rushlight._C import Generator, Tensor, ops


def get_examples(dataset: Any, indices: Any) -> Any:
    """The examples at `indices`, from one call of `__getitems__` if `dataset` defines it."""
    if get_items := getattr(dataset, "__getitems__", None):
        return get_items(indices)
    return [dataset[index] for index in indices]


class Dataset[Item]:
    """Examples by index. A subclass defines `__getitem__`, and usually `__len__`."""

    def __getitem__(self, index: Any) -> Item:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __add__(self, other: Dataset[Item]) -> Dataset[Item]:
        return ConcatDataset([self, other])


class IterableDataset[Item](Dataset[Item], Iterable[Item]):
    """A stream of examples. Each worker iterates over its own copy; see `get_worker_info`."""

    def __add__(self, other: Dataset[Item]) -> Dataset[Item]:
        return ChainDataset([self, other])


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Example i is row i of each tensor."""

    def __init__(self, *tensors: Tensor) -> None:
        lengths = [len(tensor) for tensor in tensors]
        if len(set(lengths)) > 1:
            raise AssertionError(f"TensorDataset: size mismatch between tensors: {lengths}")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class StackDataset(Dataset[Any]):
    """Example i is a tuple of each dataset's example i, or a dict if they are passed by name."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if bool(args) == bool(kwargs):
            raise ValueError("StackDataset: pass datasets either by position or by name")
        self.datasets: Any = args or kwargs
        lengths = [len(dataset) for dataset in self._get_datasets()]
        if len(set(lengths)) > 1:
            raise ValueError(f"StackDataset: size mismatch between datasets: {lengths}")
        self._length = lengths[0]

    def _get_datasets(self) -> Any:
        return self.datasets.values() if isinstance(self.datasets, dict) else self.datasets

    def _pack_example(self, fields: Iterable[Any]) -> Any:
        if isinstance(self.datasets, dict):
            return dict(zip(self.datasets, fields, strict=True))
        return tuple(fields)

    def __getitem__(self, index: Any) -> Any:
        return self._pack_example([dataset[index] for dataset in self._get_datasets()])

    def __getitems__(self, indices: list[Any]) -> list[Any]:
        if type(self).__getitem__ is not StackDataset.__getitem__:
            return [self[index] for index in indices]
        columns = [get_examples(dataset, indices) for dataset in self._get_datasets()]
        for column in columns:
            if len(column) != len(indices):
                raise ValueError(
                    f"StackDataset: __getitems__ returned {len(column)} examples"
                    f" for {len(indices)} indices"
                )
        return [self._pack_example(fields) for fields in zip(*columns, strict=True)]

    def __len__(self) -> int:
        return self._length


class Subset[Item](Dataset[Item]):
    """The examples of `dataset` at `indices`."""

    def __init__(self, dataset: Dataset[Item], indices: Sequence[int] | Tensor) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, index: Any) -> Item:
        if isinstance(index, list):
            return self.dataset[[self.indices[item] for item in index]]
        return self.dataset[self.indices[index]]

    def __getitems__(self, indices: list[int]) -> list[Item]:
        subclass = type(self)
        # The loader must not bypass a subclass that overrides `__getitem__` alone.
        if (
            subclass.__getitem__ is not Subset.__getitem__
            and subclass.__getitems__ is Subset.__getitems__
        ):
            return [self[index] for index in indices]
        examples: list[Item] = get_examples(self.dataset, [self.indices[i] for i in indices])
        return examples

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset[Item](Dataset[Item]):
    """Several indexable datasets, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        super().__init__()
        self.datasets: list[Any] = list(datasets)
        if not self.datasets:
            raise AssertionError("ConcatDataset: datasets must not be empty")
        if any(isinstance(dataset, IterableDataset) for dataset in self.datasets):
            raise AssertionError("ConcatDataset does not support IterableDataset; use ChainDataset")
        self.cumulative_sizes = self.cumsum(self.datasets)

    @staticmethod
    def cumsum(sequence: Iterable[Any]) -> list[int]:
        return list(itertools.accumulate(map(len, sequence)))

    def __getitem__(self, index: int) -> Item:
        index, length = operator.index(index), len(self)
        if not -length <= index < length:
            error_type = ValueError if index < 0 else IndexError
            raise error_type(f"ConcatDataset: index {index} is out of range for length {length}")
        index %= length
        dataset_index = bisect.bisect_right(self.cumulative_sizes, index)
        offset = self.cumulative_sizes[dataset_index - 1] if dataset_index else 0
        example: Item = self.datasets[dataset_index][index - offset]
        return example

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Any]):
    """Several iterable datasets, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        super().__init__()
        self.datasets = datasets

    def _iterate_datasets(self) -> Iterator[Any]:
        for dataset in self.datasets:
            if not isinstance(dataset, IterableDataset):
                raise AssertionError(
                    f"ChainDataset only supports IterableDataset, not {type(dataset).__name__}"
                )
            yield dataset

    def __iter__(self) -> Iterator[Any]:
        for dataset in self._iterate_datasets():
            yield from dataset

    def __len__(self) -> int:
        return sum(map(len, self._iterate_datasets()))


def random_split(
    dataset: Any, lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[Any]]:
    """Partitions `dataset` at random. `lengths` are counts, or fractions that sum to 1."""
    total = len(dataset)
    counts: list[Any] = list(lengths)
    if math.isclose(sum(lengths), 1):
        counts = [math.floor(total * fraction) for fraction in lengths]
        for extra in range(total - sum(counts)):
            counts[extra % len(counts)] += 1
        if 0 in counts:
            warnings.warn(f"random_split: split {counts.index(0)} is empty", stacklevel=2)
    if sum(counts) != total or any(length < 0 for length in lengths):
        raise ValueError(
            f"random_split: lengths must be non-negative and sum to 1 or to len(dataset) = {total},"
            f" but are {list(lengths)}"
        )
    indices = iter(ops.randperm(total, generator=generator).tolist())
    return [
        Subset(dataset, list(itertools.islice(indices, operator.index(count)))) for count in counts
    ]
