"""A sampler that shares a dataset among the ranks of a job."""

import itertools
from collections.abc import Iterator, Sized

from rushlight import distributed
from rushlight._C import Generator, ops
from rushlight.utils.data.sampler import Sampler, count_batches


class DistributedSampler(Sampler[int]):
    """One rank's share of the indices. Unless `drop_last`, a few repeat to even the shares."""

    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        self.num_replicas = distributed.get_world_size() if num_replicas is None else num_replicas
        self.rank = distributed.get_rank() if rank is None else rank
        if not 0 <= self.rank < self.num_replicas:
            raise ValueError(f"rank must be in [0, {self.num_replicas - 1}], but is {self.rank}")
        self.dataset, self.shuffle, self.seed, self.drop_last = dataset, shuffle, seed, drop_last
        self.num_samples = count_batches(len(dataset), self.num_replicas, drop_last)
        self.total_size = self.num_samples * self.num_replicas
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Call this before each epoch, or all epochs have the same order."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        size, generator = len(self.dataset), Generator().manual_seed(self.seed + self.epoch)
        order = ops.randperm(size, generator=generator).tolist() if self.shuffle else range(size)
        return itertools.islice(
            itertools.cycle(order), self.rank, self.total_size, self.num_replicas
        )

    def __len__(self) -> int:
        return self.num_samples
