"""Tensors from array-likes, and from arrays of dtypes that tensors lack."""

import numpy as np
import pytest
import torch

import rushlight
from mirror import to_torch


class Column:
    """Like a pandas Series, it iterates as Python's numbers and indexes as NumPy's."""

    def __init__(self, values, dtype):
        self.values = np.array(values, dtype)

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        return self.values[index]

    def __iter__(self):
        return iter(self.values.tolist())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "expression",
    [
        "torch.tensor(Column([16777217.0], 'f8'))",
        "torch.as_tensor(Column([1, 2], 'i4'))",
        "torch.tensor([Column([0.1], 'f8'), Column([0.2], 'f8')])",
        "torch.tensor(Column([1.5, 2], 'O'))",
        "torch.tensor(Column([1, 65535], 'u2'), dtype=torch.int32)",
        "torch.Tensor(Column([0.1], 'f8'))",
        "torch.tensor(np.array([1, 65535], 'u2'), dtype=torch.float32)",
        "torch.as_tensor(np.array([[1, 2**32 - 1]], 'u4').T, dtype=torch.int64)",
        "torch.asarray(np.array([1, 2**64 - 1], 'u8'), dtype=torch.float64)",
        "torch.tensor(np.array([0, 256], 'u2'), dtype=torch.bool)",
        "torch.tensor([np.array([1, 40000], 'u2')] * 2, dtype=torch.int64)",
        "torch.tensor(np.uint16(40000), dtype=torch.int32)",
        "torch.LongTensor(np.array([1, 40000], 'u2'))",
    ],
)
def test_conversion_matches_torch(expression):
    names = {"np": np, "Column": Column}
    actual, expected = (eval(expression, names | {"torch": each}) for each in (rushlight, torch))
    torch.testing.assert_close(to_torch(actual), expected, rtol=0, atol=0)


def test_unsigned_array_is_an_index():
    assert rushlight.arange(5)[np.array([4, 1], "u2")].tolist() == [4, 1]


def test_unsigned_array_without_dtype_raises_error():
    with pytest.raises(TypeError, match="uint16"):
        rushlight.tensor(np.ones(2, "u2"))
