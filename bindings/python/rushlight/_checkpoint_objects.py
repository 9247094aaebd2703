"""Converts standard-library and NumPy objects to and from the data that a checkpoint holds.

runtime/io/objects.h describes that data. Loading calls only the constructors listed here, and never
NumPy's `__setstate__`, which trusts its arguments. The extension calls this module.
"""

from __future__ import annotations

import importlib
import re
import sys
from typing import Any

type Attributes = dict[str, Any]


def _qualify_names(**names_by_module: str) -> frozenset[str]:
    return frozenset(
        f"{module}.{name}" for module, names in names_by_module.items() for name in names.split()
    )


_ARGUMENT_CLASSES = _qualify_names(
    builtins="range slice frozendict",
    datetime="date time datetime timedelta timezone",
    decimal="Decimal",
    fractions="Fraction",
    pathlib="Path PosixPath PurePosixPath WindowsPath PureWindowsPath",
)
_NAMESPACE_CLASSES = _qualify_names(argparse="Namespace", types="SimpleNamespace")
_CONTAINER_CLASSES = _qualify_names(collections="defaultdict deque")
_REFERENCES = _qualify_names(
    builtins="bool int float complex str bytes list tuple dict set frozenset Ellipsis",
    collections="OrderedDict Counter defaultdict deque",
    numpy="bool bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 "
    "complex64 complex128",
)


def _get_class_name(cls: type) -> str:
    # Python 3.13 defines the path classes in a private module.
    return f"{cls.__module__.removesuffix('._local')}.{cls.__qualname__}"


def _import_name(qualified_name: str) -> Any:
    module, _, name = qualified_name.partition(".")
    return getattr(importlib.import_module(module), name)


def _encode_numpy(numpy: Any, obj: Any) -> tuple[object, Attributes] | None:
    if isinstance(obj, numpy.dtype):
        if obj.kind == "T":
            return "|T", {"class": "numpy.dtype", "arguments": obj.__reduce__()[1]}
        _, arguments, state = obj.__reduce__()
        if not isinstance(arguments[0], str) or (obj.hasobject and obj.kind != "O"):
            raise TypeError(f"save: a checkpoint cannot hold the NumPy dtype {obj}")
        return obj.str, {"class": "numpy.dtype", "arguments": arguments, "state": state}
    if isinstance(obj, numpy.generic):
        data = obj.tobytes()[: obj.dtype.itemsize]
        return b"", {"class": "numpy.generic", "dtype": obj.dtype, "data": data}
    if type(obj) not in (numpy.ndarray, numpy.memmap):
        return None
    return list(obj.flat) if obj.dtype.kind in "OT" else obj.tobytes(), {
        "class": "numpy.ndarray",
        "dtype": obj.dtype,
        "shape": obj.shape,
        "fortran_order": obj.flags.f_contiguous and not obj.flags.c_contiguous,
    }


def encode_object(obj: Any) -> tuple[object, Attributes] | None:
    """The data and the attributes to save for `obj`, or None if its class is not supported."""
    if obj is Ellipsis or isinstance(obj, type):
        name = "builtins.Ellipsis" if obj is Ellipsis else _get_class_name(obj)
        if name not in _REFERENCES:
            raise TypeError(f"save: a checkpoint cannot hold the class {name}")
        return name, {"class": "builtins.type"}
    name = _get_class_name(type(obj))
    if name == "builtins.frozendict":
        return None, {"class": name, "arguments": (dict(obj),)}
    if name in _ARGUMENT_CLASSES:
        return None, {"class": name, "arguments": obj.__reduce__()[1]}
    if name in _CONTAINER_CLASSES:
        items = dict(obj) if isinstance(obj, dict) else list(obj)
        return items, {"class": name, "arguments": obj.__reduce__()[1]}
    if name in _NAMESPACE_CLASSES:
        return vars(obj), {"class": name}
    if name == "uuid.UUID":
        return {"int": obj.int}, {"class": name}
    numpy = sys.modules.get("numpy")
    return _encode_numpy(numpy, obj) if numpy else None


def _decode_dtype(numpy: Any, type_string: str, attributes: Attributes) -> Any:
    if type_string[1] == "T":
        coerce, *missing = attributes["arguments"]
        options = {"na_object": missing[0]} if missing else {}
        return numpy.dtypes.StringDType(coerce=bool(coerce), **options)
    _, _, subarray, names, fields, item_size, _, flags, *rest = attributes["state"]
    metadata = rest[0] if rest else None
    if metadata and type_string[1] in "mM":
        metadata = metadata[0]
    options = {"metadata": metadata} if metadata else {}
    if names is None:
        return numpy.dtype(subarray or type_string, **options)
    layout = {
        "names": names,
        "formats": [fields[name][0] for name in names],
        "offsets": [fields[name][1] for name in names],
        "titles": [fields[name][2] if len(fields[name]) > 2 else None for name in names],
        "itemsize": item_size,
    }
    return numpy.dtype(layout, align=bool(flags & 0x80), **options)


def _decode_numpy(numpy: Any, data: Any, attributes: Attributes) -> Any:
    if attributes["class"] == "builtins.type":
        return _import_name(data)
    if attributes["class"] == "numpy.dtype":
        return _decode_dtype(numpy, data, attributes)
    dtype, shape = attributes["dtype"], attributes.get("shape", ())
    data = attributes.get("data", data)
    order = "F" if attributes.get("fortran_order") else "C"
    # As in NumPy's own unpickling, the result has the native byte order.
    native_dtype = dtype.newbyteorder("=") if dtype.byteorder == ">" else dtype
    if isinstance(data, list) and dtype.kind in "OT":
        array = numpy.fromiter(data, object, len(data)).reshape(shape).astype(dtype, order)
    elif dtype.hasobject:
        raise ValueError(f"the bytes of an array cannot have the dtype {dtype}")
    elif isinstance(data, bytes):
        array = numpy.ndarray(shape, dtype, data).astype(native_dtype, order)
    else:
        array = data.numpy().astype(native_dtype, order)
    return array[()] if attributes["class"] == "numpy.generic" else array


def _decode_standard(data: Any, attributes: Attributes) -> Any:
    name, arguments = attributes["class"], attributes.get("arguments", ())
    if name == "builtins.type" and data in _REFERENCES:
        return _import_name(data)
    if name == "uuid.UUID":
        return _import_name(name)(int=data["int"])
    if name in _NAMESPACE_CLASSES:
        namespace = _import_name(name)()
        vars(namespace).update(data)
        return namespace
    if name == "collections.defaultdict":
        return _import_name(name)(arguments[0] if arguments else None, data)
    if name == "collections.deque":
        return _import_name(name)(data, *arguments[1:])
    if name == "builtins.frozendict" and sys.version_info < (3, 15):
        return data
    if name == "pathlib.WindowsPath":
        name = "pathlib.PureWindowsPath"  # The concrete class exists only on Windows.
    # An exponent in a fraction could take unbounded time to expand.
    if name == "fractions.Fraction" and not all(
        type(part) is int or (type(part) is str and re.fullmatch(r"-?\d+(/\d+)?", part))
        for part in arguments
    ):
        raise ValueError("its arguments are not integers")
    if name not in _ARGUMENT_CLASSES:
        raise ValueError("the class is not supported")
    return _import_name(name)(*arguments)


def decode_object(data: Any, attributes: Attributes) -> Any:
    """The object that was saved. Without NumPy, one of NumPy's stays as `data`."""
    name = attributes["class"]
    try:
        if not (data if name == "builtins.type" else name).startswith("numpy."):
            return _decode_standard(data, attributes)
        try:
            numpy = importlib.import_module("numpy")
        except ModuleNotFoundError:
            return data
        return _decode_numpy(numpy, data, attributes)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"cannot rebuild a {name}: {error}") from error
