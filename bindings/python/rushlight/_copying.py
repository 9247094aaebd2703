"""Pickling and copying tensors."""

from __future__ import annotations

from rushlight import _C
from rushlight._C import Tensor, ops
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rushlight._hints import Dtype


def _restored(cls: type[Tensor], data: Tensor, requires_grad: bool) -> Tensor:
    result: Tensor = Tensor._make_subclass(cls, data, requires_grad)
    return result


def rebuild(
    cls: type[Tensor],
    elements: bytes,
    dtype: Dtype,
    device: str,
    sizes: list[int],
    order: list[int],
    requires_grad: bool,
) -> Tensor:
    """Undoes `_reduce`. Pickles name this function."""
    data = _C._from_buffer(elements, dtype).view(sizes).permute(order)
    return _restored(cls, data.to(device), requires_grad)


@adds("Tensor.__reduce_ex__")
def _reduce(self: Tensor, protocol: Any) -> Any:
    # Only the tensor's own elements are written, in the order of its strides.
    dims = range(self.ndim)
    outermost_first = sorted(dims, key=self.stride, reverse=True)
    data = self.data.permute(outermost_first)
    order = [outermost_first.index(dim) for dim in dims]
    layout = self.dtype, str(self.device), list(data.shape), order
    return (
        rebuild,
        (type(self), _C._to_bytes(data), *layout, self.requires_grad),
        vars(self) or None,
    )


@adds("Tensor.__copy__")
def _copy(self: Tensor) -> Tensor:
    result = _restored(type(self), self, self.requires_grad)
    vars(result).update(vars(self))
    return result


@adds("Tensor.__deepcopy__")
def _deep_copy(self: Tensor, memo: dict[Any, Any]) -> Tensor:
    from copy import deepcopy

    if not self.is_leaf:
        raise RuntimeError("deepcopy: only leaves of the graph can be copied; call detach() first")
    # Tensors that share a storage get copies that share one too.
    storage = self.untyped_storage()
    key = storage.data_ptr(), storage.nbytes(), self.dtype, self.is_conj(), self.is_neg()
    if key not in memo:
        whole = ops.as_strided(self.data, [storage.nbytes() // self.itemsize], [1], 0)
        memo[key] = whole.clone(), storage  # Holding the storage keeps its address from reuse.
    data = ops.as_strided(memo[key][0], self.shape, self.stride(), self.storage_offset())
    result = memo[id(self)] = _restored(type(self), data, self.requires_grad)
    result.grad = deepcopy(self.grad, memo)
    vars(result).update(deepcopy(vars(self), memo))
    return result
