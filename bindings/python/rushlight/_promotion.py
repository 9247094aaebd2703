"""Questions about type promotion."""

from __future__ import annotations

from rushlight import _C
from rushlight._C import Tensor, ops
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rushlight._hints import Dtype, DtypeLike, Number


@adds("promote_types")
def _promote_types(type1: DtypeLike, type2: DtypeLike) -> Dtype:
    """The dtype of an op on tensors of these two."""
    return _C._promote_types(type1, type2)


@adds("result_type")
def _result_type(tensor: Tensor | Number, other: Tensor | Number) -> Dtype:
    """The dtype of an arithmetic op on these operands."""
    first, second = (
        ops.zeros((0,) * min(x.ndim, 1), dtype=x.dtype) if isinstance(x, Tensor) else x
        for x in (tensor, other)
    )
    return ops.mul(first, second).dtype


def _category(dtype: Dtype) -> tuple[bool, ...]:
    return dtype.is_complex, dtype.is_floating_point, dtype._name != "bool"


@adds("can_cast")
def _can_cast(from_: DtypeLike, to: DtypeLike) -> bool:
    """Whether an op may store a result of dtype `from_` in a tensor of dtype `to`."""
    return _category(_C._promote_types(from_, to)) == _category(_C._promote_types(to, to))
