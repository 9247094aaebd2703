"""Datasets, samplers, collation and the loader's batches. test_data_workers.py tests processes."""

import collections
import functools
import itertools
import random
import types

import numpy
import pytest
import torch as pytorch

import rushlight
from nn.both import agrees_with_pytorch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
Pair = collections.namedtuple("Pair", "left right")


class FunctionDataset:
    def __init__(self, get_example, length=7):
        self.get_example, self.length = get_example, length

    def __getitem__(self, index):
        return self.get_example(index)

    def __len__(self):
        return self.length


class BatchedDataset(FunctionDataset):
    def __getitems__(self, indices):
        return [10 * self.get_example(index) for index in indices]


class EagerSampler:
    """Draws in `__iter__`, and not at the first `next`."""

    def __init__(self, torch):
        self.torch = torch

    def __iter__(self):
        return iter(self.torch.randperm(7).tolist())

    def __len__(self):
        return 7


def create_loader(torch, *args, **options):
    """Forks any workers, so that datasets need not be picklable."""
    if options.get("num_workers"):
        options.setdefault("multiprocessing_context", "fork")
    return torch.utils.data.DataLoader(*args, **options)


def create_stream(torch, get_iterator):
    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            return get_iterator()

    return Stream()


def evaluate_expression(torch, expression):
    names = {
        "torch": torch,
        "itertools": itertools,
        "DataLoader": functools.partial(create_loader, torch),
        "d": torch.utils.data.TensorDataset(torch.randn(11, 2, 2), torch.arange(11)),
        "stream": create_stream(torch, lambda: iter(range(5))),
    }
    return eval(expression, globals() | vars(torch.utils.data) | names)


def collect_outcomes(iterator):
    """Each batch, or the name of the error that took its position."""
    outcomes = []
    for _ in range(50):
        try:
            outcomes.append(next(iterator))
        except StopIteration:
            return outcomes
        except Exception as error:
            outcomes.append(type(error).__name__)
    raise AssertionError(f"the epoch does not end: {outcomes}")


@pytest.mark.parametrize(
    "arguments",
    [
        *("d, 3", "d, 4, True, drop_last=True", "d, None", "d + d, 8, True", "d, 3, num_workers=2"),
        "d, 2, True, num_workers=2, persistent_workers=True, prefetch_factor=1",
        "random_split(d, [0.7, 0.3])[0], 3, True, generator=torch.Generator().manual_seed(3)",
        "random_split(d, [4, 7])[1], 3, collate_fn=len",
        *("d, 5, sampler=RandomSampler(d, True, 70)", "d, 5, sampler=RandomSampler(d, False, 25)"),
        *("d, 2, sampler=SubsetRandomSampler([1, 5, 7])", "d, batch_sampler=[[1, 2], [-1]]"),
        "d, 4, sampler=WeightedRandomSampler([1, 0, 5, 2], 9)",
        "d, 2, sampler=WeightedRandomSampler([1, 3, 5, 2], 3, False)",
        "d, 2, sampler=DistributedSampler(d, 3, 2, seed=4)",
        "d, 2, sampler=DistributedSampler(d, 3, 1, False, drop_last=True)",
        "d, 2, sampler=DistributedSampler(range(2), 7, 5)",
        "d, None, sampler=EagerSampler(torch)",
        "d, None, sampler=EagerSampler(torch), num_workers=1",
        "d, None, sampler=EagerSampler(torch), num_workers=1, persistent_workers=True",
        "d, None, sampler=BatchSampler(SequentialSampler(d), 4, False)",
        "d, 2, sampler=BatchSampler(SequentialSampler(d), 2, True)",
        "d, 2, sampler=[slice(0, 2), slice(5, 7)]",
        "d, 2, sampler=[True, True]",
        "d, 4, sampler=torch.randperm(11)",
        "d, 2, sampler=torch.tensor([[3], [1]])",
        "d, batch_sampler=torch.tensor([[3, 0], [1, 9]])",
        "d, batch_sampler=[(3, 0), numpy.array([1, 9])], num_workers=1",
        "d + d, 3, sampler=torch.tensor([21, -1, 11, 3])",
        "Subset(d, torch.tensor([5, 1, 0, 3])), 2",
        "Subset(d, torch.tensor([5, 1, 0, 3], dtype=torch.int32)), 2",
        "Subset(d, torch.tensor([[5, 1], [0, 3]])), 2",
        "Subset(d, list(torch.tensor([5, 1, 0, 3]))), 2",
        "Subset(d, torch.where(d.tensors[1] > 6)[0]), 3, True, num_workers=1",
        "Subset(Subset(d, torch.randperm(11)), numpy.array([7, 1, 2])), 2",
        "Subset(d, range(10, 2, -3)), 2",
        "Subset(BatchedDataset(int), [3, 1]), 2",
        "Subset(Subset(BatchedDataset(int), [3, 1, 6]), [2, 0]), 2",
        "StackDataset(BatchedDataset(int, 11), d), 4",
        "StackDataset(number=BatchedDataset(int, 11), rows=d), None",
        "Subset(StackDataset(number=BatchedDataset(int, 11), rows=d), [4, 2]), 2",
    ],
)
@agrees_with_pytorch
def test_batches_match_torch(torch, arguments):
    loader = evaluate_expression(torch, f"DataLoader({arguments})")
    first_epoch = iter(loader)
    noise = torch.rand(1)
    return len(loader), len(first_epoch), noise, list(first_epoch), list(loader), torch.rand(1)


@pytest.mark.parametrize(
    "expression",
    [
        "next(iter(RandomSampler([0], True, 10**12)))",
        "next(iter(RandomSampler(d, False, 10**12)))",
        "[torch.rand(1) for _ in RandomSampler(d, True, 40, torch.default_generator)]",
        "list(RandomSampler(d, generator=torch.default_generator)), torch.rand(1)",
        "list(itertools.islice(DataLoader(d, 2, sampler=itertools.cycle([1, 4, 2])), 4))",
        "Subset(d, torch.tensor([5, 1, 0, 3]))[1:3]",
        "Subset(d, [5, 1, 0, 3])[[2, 0]]",
        "list(default_collate([d[0][0].max(1), d[1][0].max(1)]))",
        "list(DataLoader(stream + stream, 3))",
        "list(DataLoader(ChainDataset([stream, stream]), 3, num_workers=2, drop_last=True))",
        "[part.indices for part in random_split(d, [0.5, 0, 0.25, 0.25])]",
        "[part.indices for part in random_split(d, numpy.array([3, 8]))]",
    ],
)
@agrees_with_pytorch
def test_sampler_and_dataset_values_match_torch(torch, expression):
    return [evaluate_expression(torch, expression)]


@pytest.mark.parametrize(
    "expression",
    [
        "setattr(DataLoader(d), 'batch_size', 2)",
        "setattr(DataLoader(d), 'sampler', [0])",
        "iter(DataLoader(d, timeout=1))",
        "DataLoader(d, multiprocessing_context='fork')",
        "DataLoader(d, num_workers=1, multiprocessing_context='thread')",
        "DataLoader(d, num_workers=1, multiprocessing_context=3)",
        "DataLoader(d, prefetch_factor=0)",
        "DataLoader(d, drop_last=1)",
        "DataLoader(d, 2, batch_sampler=[[0]])",
        "DataLoader(stream, 2.0)",
        "DataLoader(stream, shuffle=True)",
        "len(DataLoader(stream))",
        "list(DataLoader(d, batch_sampler=[[0, 11]]))",
        "list(DataLoader(d, batch_sampler=[[1.5]]))",
        "RandomSampler(d, 5)",
        "WeightedRandomSampler([1], 1, 'no')",
        *("ConcatDataset([])", "d + stream", "list(stream + d)", "(d + d)[22]", "(d + d)[-23]"),
        *("StackDataset()", "StackDataset(d, [0])", "StackDataset(d, other=d)"),
        *("random_split(d, [4.5, 7.4])", "random_split(d, [1.5, -0.5])"),
        "default_collate([numpy.array(['a'])])",
        "default_collate([[1], [1, 2]])",
        "default_collate([None])",
    ],
)
def test_invalid_use_raises_same_error_as_torch(expression):
    with pytest.raises(
        (ValueError, TypeError, AssertionError, RuntimeError, IndexError)
    ) as expected:
        evaluate_expression(pytorch, expression)
    with pytest.raises(expected.type):
        evaluate_expression(rushlight, expression)


def test_subset_subclass_getitem_is_not_bypassed():
    class NegatedSubset(rushlight.utils.data.Subset):
        def __getitem__(self, index):
            return -super().__getitem__(index)

    (batch,) = create_loader(rushlight, NegatedSubset(BatchedDataset(int), [3, 1]), 2)
    assert batch.tolist() == [-3, -1]


class LabeledDict(dict):
    def __init__(self, label, **items):
        super().__init__(**items)
        self.label = label


class ListSubclass(list):
    pass


def describe_structure(value):
    if isinstance(value, collections.abc.Mapping):
        items = [(key, describe_structure(item)) for key, item in value.items()]
        return type(value).__name__, getattr(value, "label", ""), items
    if isinstance(value, list | tuple | collections.deque):
        return type(value).__name__, [describe_structure(item) for item in value]
    if isinstance(value, rushlight.Tensor | pytorch.Tensor):
        return value
    return repr(value)


@pytest.mark.parametrize("function", ["default_collate", "default_convert"])
@agrees_with_pytorch
def test_collation_matches_torch(torch, function):
    def create_example(i):
        array = numpy.full(2, i, numpy.float32)
        return [
            *(Pair(i, i / 2), str(i), b"x", (array, array[0], i > 1), range(i, i + 2), [], {}),
            *(numpy.str_(i), numpy.float64(i), numpy.bool(i), numpy.uint8(i), numpy.array(i)),
            LabeledDict("label", value=array),
            ListSubclass([array]),
            collections.deque([array]),
            collections.OrderedDict(value=array),
            collections.defaultdict(list, value=array),
            collections.UserDict(value=array),
            types.MappingProxyType({"value": array}),
            i or 0.5,
            i / 2 or 0,
        ]

    batch = [create_example(i) for i in range(3)]
    if function == "default_convert":
        batch += [numpy.array(["text"]), numpy.array([None]), None]
    return describe_structure(getattr(torch.utils.data, function)(batch))


@pytest.mark.parametrize("options", [{}, {"persistent_workers": True}, {"prefetch_factor": 1}])
@agrees_with_pytorch
def test_worker_random_draws_match_torch(torch, options):
    def draw_example(_):
        return torch.rand(1), random.random(), numpy.random.randint(1000)

    loader = create_loader(torch, FunctionDataset(draw_example, 15), 2, num_workers=2, **options)
    abandoned_epoch = next(iter(loader))
    return abandoned_epoch, list(loader), list(loader)


@pytest.mark.parametrize("num_workers", [0, 3])
@agrees_with_pytorch
def test_uneven_streams_match_torch(torch, num_workers):
    def generate_examples():
        info = torch.utils.data.get_worker_info()
        return (torch.rand(1) for _ in range([5, 0, 12][info.id] if info else 5))

    stream = create_stream(torch, generate_examples)
    loader = create_loader(torch, stream, 2, num_workers=num_workers)
    return list(iter(loader)), list(iter(loader))


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("batch_size", [None, 2])
@pytest.mark.parametrize("is_iterable", [False, True])
@agrees_with_pytorch
def test_epoch_continues_after_caught_error(torch, is_iterable, batch_size, num_workers):
    def read_example(index):
        if index in (2, 5):
            raise OSError("corrupt file")
        return index

    dataset = FunctionDataset(read_example, 9)
    if is_iterable:
        dataset = create_stream(torch, lambda: map(read_example, range(9)))
    loader = create_loader(torch, dataset, batch_size, num_workers=num_workers)
    return collect_outcomes(iter(loader))


@pytest.mark.parametrize("is_persistent", [False, True])
@agrees_with_pytorch
def test_two_iterators_match_torch(torch, is_persistent):
    loader = create_loader(torch, range(8), num_workers=2, persistent_workers=is_persistent)
    outer = iter(loader)
    return next(outer), next(iter(loader)), list(outer), list(outer), list(loader)
