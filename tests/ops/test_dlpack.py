import gc
import sys

import numpy as np
import pytest
import torch

import rushlight
from ops.oracle import REAL_DTYPES


@pytest.mark.parametrize("dtype", ["bool", *REAL_DTYPES, "complex64", "complex128"])
def test_memory_is_shared_both_ways(dtype):
    original = torch.zeros(4, 6, dtype=getattr(torch, dtype)).t()[1::2, 1:]
    mine = rushlight.from_dlpack(original)
    back = torch.from_dlpack(mine)
    assert (mine.dtype, mine.stride()) == (getattr(rushlight, dtype), original.stride())
    mine[1, 2] = 1
    assert original[1, 2] == 1
    assert (back.data_ptr(), back.stride(), back.dtype) == (
        original.data_ptr(),
        original.stride(),
        original.dtype,
    )


def test_an_export_outlives_its_tensor():
    exported = np.from_dlpack(rushlight.arange(100000.0))
    gc.collect()
    rushlight.zeros(100000)
    assert np.array_equal(exported, np.arange(100000.0))


def test_an_export_stops_the_storage_from_moving():
    x = rushlight.ones(3)
    exported = np.from_dlpack(x)
    with pytest.raises(RuntimeError):
        rushlight.zeros(10000, out=x)
    assert exported.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "array", [np.arange(4)[::-1], np.zeros(3, np.uint32)], ids=["reversed", "uint32"]
)
def test_what_no_tensor_can_be_is_refused(array):
    with pytest.raises((RuntimeError, BufferError), match="from_dlpack"):
        rushlight.from_dlpack(array)


def test_a_lazy_conjugate_is_not_exported():
    with pytest.raises((RuntimeError, BufferError), match="conjugate"):
        np.from_dlpack(rushlight.tensor([1j]).conj())


def test_read_only_memory_is_copied(tmp_path):
    path = tmp_path / "values.bin"
    np.arange(6, dtype=np.float32).tofile(path)
    mapped = np.memmap(path, np.float32, mode="r", shape=(2, 3)).T
    reference_count = sys.getrefcount(mapped)
    assert rushlight.from_dlpack(mapped).add_(1).tolist() == [[1, 4], [2, 5], [3, 6]]
    with pytest.raises(BufferError, match="read-only memory must be copied"):
        rushlight.from_dlpack(mapped, copy=False)
    assert mapped[0, 0] == 0 and sys.getrefcount(mapped) == reference_count
