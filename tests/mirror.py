"""Carries values from PyTorch to Rushlight, and back."""

import torch

import rushlight
from codegen.registry.signature import DTYPE_NAMES

DTYPES = [getattr(torch, name) for name in DTYPE_NAMES]
TENSORS = (torch.Tensor, rushlight.Tensor)


class OutOfScope(Exception):
    """The sample needs a feature that Rushlight leaves out: another dtype, layout or device."""


def leaves(value):
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return leaves(list(value.values())) if isinstance(value, dict) else [value]


def tensors_in(value):
    return [leaf for leaf in leaves(value) if isinstance(leaf, TENSORS)]


class Copier:
    """Copies arguments into a library. Tensors keep their strides, bits and shared storage."""

    def __init__(self, library, tracks=False):
        self.library, self.tracks = library, tracks
        self.storages, self.tensors = {}, {}

    def __call__(self, value):
        if isinstance(value, torch.Tensor):
            if id(value) not in self.tensors:
                self.tensors[id(value)] = self._tensor(value)
            return self.tensors[id(value)]
        if isinstance(value, torch.Size):
            return self.library.Size(value)
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(self, value))
        if isinstance(value, dict):
            return {name: self(item) for name, item in value.items()}
        if isinstance(value, slice):
            return slice(*map(self, (value.start, value.stop, value.step)))
        if isinstance(value, torch.dtype | torch.layout | torch.memory_format):
            if isinstance(value, torch.dtype | torch.layout) and value not in (
                *DTYPES,
                torch.strided,
            ):
                raise OutOfScope(value)
            return getattr(self.library, str(value).removeprefix("torch."))
        if isinstance(value, torch.device):
            return self.library.device(str(value))
        if isinstance(value, torch.Generator):
            return self.library.Generator().manual_seed(value.initial_seed())
        return value

    def _tensor(self, tensor):
        self((tensor.dtype, tensor.layout))
        if tensor.device.type != "cpu":
            raise OutOfScope(tensor.device)
        tensor = tensor.resolve_neg()
        storage = tensor.untyped_storage()
        key = (storage._cdata, tensor.dtype)
        if key not in self.storages:
            whole = torch.empty(0, dtype=tensor.dtype).set_(storage)
            self.storages[key] = self.library.from_dlpack(whole).clone()
        copy = self.storages[key].as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        copy = copy.conj() if tensor.is_conj() else copy
        return copy.detach().requires_grad_(self.tracks and tensor.requires_grad)


def to_torch(value):
    if isinstance(value, rushlight.Tensor):
        return torch.from_dlpack(value.detach().cpu().resolve_conj().resolve_neg())
    if isinstance(value, rushlight.dtype):
        return getattr(torch, str(value).removeprefix("torch."))
    return value.detach() if isinstance(value, torch.Tensor) else value


def widened(value):
    """A floating-point or complex tensor, or dtype, in double precision."""
    dtype = value.dtype if isinstance(value, torch.Tensor) else value
    if not (isinstance(dtype, torch.dtype) and is_inexact(dtype)):
        return value
    wide = torch.promote_types(dtype, torch.float64)
    return wide if value is dtype else value.detach().to(wide).requires_grad_(value.requires_grad)


def is_inexact(dtype):
    return dtype.is_floating_point or dtype.is_complex
