"""The memory behind tensors."""

from __future__ import annotations

from rushlight import _C
from rushlight._C import Tensor
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rushlight._hints import Device


class UntypedStorage:
    """The bytes that a tensor and its views share."""

    def __init__(self, tensor: Tensor) -> None:
        self._bytes = _C._storage_bytes(tensor)

    @property
    def device(self) -> Device:
        return self._bytes.device

    def data_ptr(self) -> int:
        return self._bytes.data_ptr()

    def nbytes(self) -> int:
        return self._bytes.numel()

    size = __len__ = nbytes

    def tolist(self) -> list[int]:
        return list(self._bytes.tolist())


@adds("Tensor.untyped_storage")
def _untyped_storage(self: Tensor) -> UntypedStorage:
    """The memory that this tensor shares with its views."""
    return UntypedStorage(self)
