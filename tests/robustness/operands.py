"""Descriptions of arguments, and calls by name with them through the C ABI."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from languages.abi import NULL, Failure, check, ffi, lib

DEFAULT = ...


@dataclass(frozen=True)
class DType:
    name: str


@dataclass(frozen=True)
class Device:
    type: int
    index: int


@dataclass(frozen=True, eq=False)
class Tensor:
    """One that appears twice in a call is the same tensor."""

    elements: np.ndarray
    dtype: DType = DType("float32")
    steps: tuple = ()  # Ops to apply, each with its other arguments. One that fails is left out.
    source: "Tensor | None" = None  # Whose memory to use, in place of `elements`.

    def __repr__(self):
        first = self.source or f"{self.dtype.name}{self.elements.shape}={self.elements.flat[:6]}"
        return f"{first}" + "".join(f".{name}{tuple(rest)}" for name, *rest in self.steps)


@cache
def _op(name):
    op = ffi.new("rush_op**")
    check(lib.rush_op_find(name.encode(), op))
    return op[0]


def _code(dtype_name):
    return getattr(lib, f"RUSH_{dtype_name.upper()}")


def info(value):
    found = ffi.new("rush_value_info*")
    check(lib.rush_value_get_info(value, found))
    return found


def tensors_in(value):
    found = info(value)
    if found.kind in (lib.RUSH_VALUE_LIST, lib.RUSH_VALUE_TUPLE):
        return [tensor for i in range(found.size) for tensor in tensors_in(found.items[i])]
    return [found.tensor] if found.tensor else []


class Caller:
    """Owns the values that it makes, until the end of its `with` block."""

    def __init__(self, tracks=False):
        self.tracks, self.owned, self.tensors = tracks, [], {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for value in self.owned:
            lib.rush_value_release(value)

    def _own(self, function, *arguments):
        result = ffi.new("rush_value**")
        check(function(*arguments, result))
        self.owned.append(result[0])
        return result[0]

    def _new(self, kind, **fields):
        return self._own(lib.rush_value_new, ffi.new("rush_value_info*", {"kind": kind, **fields}))

    def adopt(self, tensor):
        value = self._new(lib.RUSH_VALUE_TENSOR, tensor=tensor)
        lib.rush_tensor_release(tensor)
        return value

    def _fresh(self, described):
        elements, handle = described.elements, ffi.new("rush_tensor**")
        data, sizes = elements.tobytes(), ffi.new("int64_t[]", elements.shape)
        dtype = _code(elements.dtype.name)
        check(lib.rush_tensor_from_data(data, len(data), dtype, (sizes, len(sizes)), handle))
        value = self.call("to.dtype", self.adopt(handle[0]), described.dtype)
        if self.tracks:
            lib.rush_error_release(lib.rush_tensor_set_requires_grad(info(value).tensor, True))
            value = self.call("clone", value)  # A leaf could not be written to.
        return value

    def _tensor(self, described):
        if described not in self.tensors:
            value = self._tensor(described.source) if described.source else self._fresh(described)
            for name, *others in described.steps:
                with suppress(Failure):
                    value = self.call(name, value, *others)
            self.tensors[described] = value
        return self.tensors[described]

    def value(self, given):
        match given:
            case Tensor():
                return self._tensor(given)
            case bool():
                return self._new(lib.RUSH_VALUE_BOOL, scalar={"integer": given})
            case int():
                return self._new(lib.RUSH_VALUE_INT, scalar={"integer": given})
            case float() | complex():
                kind = lib.RUSH_VALUE_FLOAT if isinstance(given, float) else lib.RUSH_VALUE_COMPLEX
                return self._new(kind, scalar={"real": given.real, "imag": given.imag})
            case list():
                items = ffi.new("rush_value*[]", [self.value(item) for item in given])
                return self._new(lib.RUSH_VALUE_LIST, items=items, size=len(items))
            case str():
                text = ffi.from_buffer(given.encode())
                return self._new(lib.RUSH_VALUE_STRING, bytes=text, size=len(text))
            case DType(name):
                return self._new(lib.RUSH_VALUE_DTYPE, dtype=_code(name))
            case Device(type_, index):
                return self._new(lib.RUSH_VALUE_DEVICE, device=(type_, index))
            case None:
                return self._new(lib.RUSH_VALUE_NONE)
        return NULL if given is DEFAULT else given

    def call(self, name, *arguments):
        values = [self.value(argument) for argument in arguments]
        return self._own(lib.rush_op_call, NULL, _op(name), values, len(values))
