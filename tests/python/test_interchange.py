"""Sharing memory with NumPy and through DLPack."""

import gc
import weakref

import numpy as np
import pytest
import torch

import rushlight
from python.comparing import assert_agrees, assert_fails_alike, programs

SETUP = "x = torch.arange(6.).reshape(2, 3); a = np.arange(6.).reshape(2, 3)"
NUMPY_DTYPES = ["?", "u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


@programs(
    """
    x.numpy()[0] = 9; x.t().numpy()[1, 1] = 7; x, x.t().numpy().strides, x[:, 1].numpy()
    t = torch.from_numpy(a.T[::2]); t += 1; a, t.stride()
    torch.as_tensor(a).zero_(); torch.tensor(a).fill_(1); torch.as_tensor(a, dtype=torch.float32).fill_(2); a
    np.asarray(x)[0] = 5; np.array(x)[1] = 6; x, np.asarray(x, "i2"), np.array([x, x])
    np.exp(x), np.stack([x, x]), np.allclose(x, a), np.array([x[0, 0], x[0, 1]]), np.float32(x[1, 1])
    x[0, 0].numpy(), x[:0].numpy(), x[0].expand(2, 3).numpy(), torch.from_numpy(np.array(1.))
    torch.from_numpy(a[:0]), torch.from_numpy(a[:, None]), torch.from_numpy(np.broadcast_to(a, (2, 2, 3)))
    x.requires_grad_().numpy(force=True), (x * 1j).conj().numpy(force=True)
    np.from_dlpack(x.t()), torch.from_dlpack(a.T), x.__dlpack_device__() == (1, 0)
    torch.from_dlpack(a).zero_(); torch.utils.dlpack.from_dlpack(torch.utils.dlpack.to_dlpack(x)).fill_(1); a, x
    a[x[0, :2].long()], a[x.long()[0, 1]], a[(x > 2).numpy()]
    """,
    SETUP,
)
def test_numpy(program):
    assert_agrees(program)


@programs(
    """
    x.requires_grad_().numpy()
    x.bfloat16().numpy()
    (x * 1j).conj().numpy()
    torch.from_numpy([1])
    torch.from_numpy(a[::-1])
    torch.from_numpy(a.astype(">f4"))
    torch.from_numpy(a.astype(object))
    torch.from_numpy(a.astype("M8[s]"))
    x.numpy(); torch.ones(100, out=x)
    x.requires_grad_().__dlpack__()
    c = x.__dlpack__(); torch.from_dlpack(c); torch.from_dlpack(c)
    """,
    SETUP,
)
def test_refusals(program):
    assert_fails_alike(program)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_each_dtype_is_shared_both_ways(dtype):
    array = np.arange(24).astype(dtype).reshape(2, 3, 4)[:, 1:, ::2]
    for tensor in (rushlight.from_numpy(array), rushlight.from_dlpack(array)):
        assert str(tensor.dtype) == str(torch.from_numpy(array).dtype)
        for back in (tensor.numpy(), np.from_dlpack(tensor)):
            assert back.__array_interface__["data"][0] == array.__array_interface__["data"][0]
            assert (back.dtype, back.strides) == (array.dtype, array.strides)
            assert back.tolist() == array.tolist()


def test_pytorch_shares_memory_through_dlpack():
    ours = rushlight.zeros(2, 3, dtype=rushlight.bfloat16).t()
    theirs = torch.from_dlpack(ours)
    theirs[0] = 1
    rushlight.from_dlpack(theirs)[2] = 2
    assert ours.tolist() == [[1, 1], [0, 0], [2, 2]]


@pytest.mark.parametrize("share", [rushlight.from_numpy, rushlight.from_dlpack])
def test_an_array_lives_as_long_as_its_tensors(share):
    array = np.ones(1000)
    reference = weakref.ref(array)
    view = share(array)[1:]
    del array
    gc.collect()
    assert reference() is not None
    del view
    assert reference() is None


@pytest.mark.parametrize("export", [rushlight.Tensor.numpy, np.from_dlpack, rushlight.to_dlpack])
def test_a_tensor_lives_as_long_as_its_export(export):
    gc.collect()
    before = rushlight.memory_stats()["live_bytes"]
    exported = export(rushlight.ones(1 << 16))
    assert rushlight.memory_stats()["live_bytes"] == before + (1 << 18)
    del exported
    assert rushlight.memory_stats()["live_bytes"] == before


def test_an_array_with_negative_strides_can_be_copied():
    assert rushlight.tensor(np.arange(3)[::-1]).tolist() == [2, 1, 0]
    assert rushlight.as_tensor(np.arange(3)[::-1]).tolist() == [2, 1, 0]


def test_a_read_only_array_is_never_written():
    array = np.frombuffer(bytes(8))
    with pytest.warns(UserWarning, match="not writable"):
        rushlight.from_numpy(array).fill_(1)
    assert array[0] == 0
