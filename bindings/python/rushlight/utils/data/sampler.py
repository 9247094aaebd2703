"""Orders in which to visit examples. From the same seed they are PyTorch's orders."""

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized

import rushlight
from rushlight._C import Generator, Tensor, ops

# PyTorch's, which decides how far ahead of its consumer a sampler advances a shared generator.
_REPLACEMENT_CHUNK_SIZE = 32


def draw_seed(generator: Generator | None) -> int:
    return int(ops.empty((), dtype=rushlight.int64).random_(generator=generator))


def _check_positive(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value <= 0:
        raise ValueError(f"{name} must be a positive integer, but is {value!r}")


def _check_bool(name: str, value: object, error_type: type[Exception] = ValueError) -> None:
    if not isinstance(value, bool):
        raise error_type(f"{name} must be a bool, but is {value!r}")


class Sampler[Item]:
    """An iterable of indices. A subclass defines `__iter__`, and usually `__len__`."""

    def __iter__(self) -> Iterator[Item]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.data_source)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """Indices in a new random order each time."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        self.data_source, self.replacement = data_source, replacement
        self._num_samples, self.generator = num_samples, generator
        _check_bool("replacement", replacement, TypeError)
        _check_positive("num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        size = len(self.data_source)
        generator = self.generator or Generator().manual_seed(draw_seed(None))
        if self.replacement:
            for start in range(0, self.num_samples, _REPLACEMENT_CHUNK_SIZE):
                count = min(self.num_samples - start, _REPLACEMENT_CHUNK_SIZE)
                yield from ops.randint(size, (count,), generator=generator).tolist()
            return
        # The last permutation is drawn even if none of it is used, as in PyTorch.
        for start in range(0, self.num_samples + 1, size):
            count = min(self.num_samples - start, size)
            yield from ops.randperm(size, generator=generator)[:count].tolist()

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """The given indices, in a new random order each time."""

    def __init__(self, indices: Sequence[int], generator: Generator | None = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        for position in ops.randperm(len(self.indices), generator=self.generator).tolist():
            yield self.indices[position]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """Draws each index with a probability in proportion to its weight."""

    def __init__(
        self,
        weights: Sequence[float] | Tensor,
        num_samples: int,
        replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:
        _check_positive("num_samples", num_samples)
        _check_bool("replacement", replacement)
        self.weights = rushlight.as_tensor(weights, dtype=rushlight.float64)
        if self.weights.ndim != 1:
            raise ValueError(f"weights must be a vector, but have shape {list(self.weights.shape)}")
        self.num_samples, self.replacement, self.generator = num_samples, replacement, generator

    def __iter__(self) -> Iterator[int]:
        yield from self.weights.multinomial(
            self.num_samples, self.replacement, generator=self.generator
        ).tolist()

    def __len__(self) -> int:
        return self.num_samples


def count_batches(length: int, size: int, drop_last: bool) -> int:
    return length // size if drop_last else -(-length // size)


class BatchSampler(Sampler[list[int]]):
    """Another sampler's indices, `batch_size` at a time."""

    def __init__(self, sampler: Iterable[int], batch_size: int, drop_last: bool) -> None:
        _check_positive("batch_size", batch_size)
        _check_bool("drop_last", drop_last)
        self.sampler, self.batch_size, self.drop_last = sampler, batch_size, drop_last

    def __iter__(self) -> Iterator[list[int]]:
        indices, min_size = iter(self.sampler), self.batch_size if self.drop_last else 1
        while len(batch := list(itertools.islice(indices, self.batch_size))) >= min_size:
            yield batch

    def __len__(self) -> int:
        return count_batches(len(self.sampler), self.batch_size, self.drop_last)  # type: ignore[arg-type]
