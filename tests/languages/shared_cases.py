"""The cases that every language runs: the registry's samples, with the results that Python gets.

tests/registry holds Python to PyTorch. Every language runs the same kernels, so a native one must
match these results bit for bit. `python -m languages.shared_cases FILE` writes a JSON object to a
line:

    op         The overload, such as "add.Tensor".
    form       "functional", "inplace" or "out".
    sample     Text for a failure's message.
    arguments  Values by name. One that is left out takes its default. The out form has its
               empty targets here too, under the C header's names: "out", or "out_values", ...
    results    A value per result of the signature. In the other forms, the tensors written to.
    error      In place of `results`, the kind of refusal, such as "IndexError".
    gradients  Optional: by argument name, each one's gradient, or null, after
               `results[0].sum().backward()`.

Seed the default generator with SEED before each call. A value is null, a bool, a string, a list,
or an object with one key:

    {"int": "2"}  {"float": "-Infinity"}  {"complex": ["0.5", "NaN"]}  {"generator": 7}
    {"dtype": "float32"}  {"device": "cpu"}  {"layout": "strided"}  {"memory_format": "..."}
    {"tensor": {"dtype": "float32", "shape": [3], "data": BASE64, "requires_grad": false}}

`data` is little-endian and row-major. It is null for a result whose elements are not set. A
generator's number is its seed.
"""

import base64
import json
import re
import sys
import warnings
from pathlib import Path

import torch

import rushlight
from codegen.registry.model import Form
from codegen.registry.signature import DTYPE_NAMES, TENSOR, Kind, Symbol
from mirror import leaves, to_torch
from registry.cases import cases_of
from registry.samples import REGISTRY

SEED = 1
_MOST_ELEMENTS = 2000
_LEAVES_ELEMENTS_UNSET = re.compile("empty|resize")
_ERRORS = (
    *(rushlight.linalg.LinAlgError, NotImplementedError, RuntimeError),
    *(IndexError, ValueError, TypeError, OverflowError),
)
_TAGS = {Kind.DTYPE: "dtype", Kind.LAYOUT: "layout", Kind.MEMORY_FORMAT: "memory_format"}


def _encoded_tensor(tensor, has_data=True, tracks=False):
    flat = to_torch(tensor).resolve_conj().resolve_neg().flatten()
    raw = torch.empty(flat.shape, dtype=flat.dtype).copy_(flat).view(torch.uint8).numpy().tobytes()
    described = {
        "dtype": str(flat.dtype).removeprefix("torch."),
        "shape": list(tensor.shape),
        "data": base64.b64encode(raw).decode() if has_data else None,
        "requires_grad": tracks and tensor.requires_grad,
    }
    return {"tensor": described}


def encoded(value, type_, **tensor_options):
    """The value as the signature's type has it, with none of Python's leniency."""
    if value is None:
        return None
    if type_.is_list:
        items = value if isinstance(value, list | tuple) else [value] * (type_.size or 1)
        return [encoded(item, type_.item, **tensor_options) for item in items]
    if type_.kind is Kind.TENSOR:
        return _encoded_tensor(value, **tensor_options)
    if type_.kind in _TAGS:
        name = value.name if isinstance(value, Symbol) else str(value).removeprefix("torch.")
        return {_TAGS[type_.kind]: name}
    if type_.kind is Kind.DEVICE:
        return {"device": str(value)}
    if type_.kind is Kind.GENERATOR:
        return {"generator": value.initial_seed()}
    if type_.kind is Kind.FLOAT or isinstance(value, float):
        return {"float": json.dumps(float(value))}
    if isinstance(value, complex):
        return {"complex": [json.dumps(value.real), json.dumps(value.imag)]}
    return value if isinstance(value, bool | str) else {"int": str(value)}


def _decoded_tensor(dtype, shape, data, requires_grad):
    tensor = rushlight.empty(shape, dtype=getattr(rushlight, dtype))
    if data:
        raw = rushlight.tensor(list(base64.b64decode(data)), dtype=rushlight.uint8)
        tensor.copy_(raw.view(tensor.dtype).view(shape))
    return tensor.requires_grad_(requires_grad)


_DECODERS = {
    "tensor": lambda described: _decoded_tensor(**described),
    "int": int,
    "float": float,
    "complex": lambda parts: complex(*map(float, parts)),
    "device": rushlight.device,
    "generator": lambda seed: rushlight.Generator().manual_seed(seed),
    **dict.fromkeys(_TAGS.values(), lambda name: getattr(rushlight, name)),
}


def decoded(value):
    if isinstance(value, dict):
        [(tag, contents)] = value.items()
        return _DECODERS[tag](contents)
    return [decoded(item) for item in value] if isinstance(value, list) else value


def _call(entry_point, values):
    keywords, positional = dict(values), []
    is_in_place = entry_point.form is Form.IN_PLACE
    for argument in sorted(
        entry_point.op.arguments, key=lambda a: is_in_place and a.name != "self"
    ):
        if argument.keyword_only or argument.name not in keywords:
            break
        positional.append(keywords.pop(argument.name))
    if outs := tuple(keywords.pop(out.name) for out in entry_point.outs):
        keywords["out"] = outs if len(outs) > 1 else outs[0]
    rushlight.manual_seed(SEED)
    returned = getattr(rushlight._C.ops, entry_point.name)(*positional, **keywords)
    count = len(entry_point.op.results)
    return [returned] if count == 1 else list(returned or ())


def _outcome(entry_point, arguments):
    """What Python makes of the encoded arguments."""
    op = entry_point.op
    values = {name: decoded(value) for name, value in arguments.items()}
    try:
        results = _call(entry_point, values)
    except _ERRORS as error:
        return {"error": next(kind for kind in _ERRORS if isinstance(error, kind)).__name__}
    has_data = not _LEAVES_ELEMENTS_UNSET.search(op.name)
    pairs = zip(results, op.results, strict=True)
    outcome = {"results": [encoded(value, r.type, has_data=has_data) for value, r in pairs]}
    if results and getattr(results[0], "requires_grad", False) and not results[0].is_complex():
        try:
            results[0].sum().backward()
        except NotImplementedError:
            return outcome  # As in PyTorch, a few ops have no derivative.
        tracked = {name: v for name, v in values.items() if getattr(v, "requires_grad", False)}
        outcome["gradients"] = {name: encoded(v.grad, TENSOR) for name, v in tracked.items()}
    return outcome


def _small_samples(op):
    """Every small sample in float32, and the first in each other dtype."""
    unseen = set(DTYPE_NAMES)
    for case in filter(lambda case: case.layout == "contiguous", cases_of(op)):
        sizes = [leaf.numel() for leaf in leaves(case.values) if isinstance(leaf, torch.Tensor)]
        if max(sizes, default=0) <= _MOST_ELEMENTS and case.dtype in unseen | {"float32"}:
            yield case, case.dtype in unseen
            unseen.discard(case.dtype)


def _cases_of(op):
    def shared(entry_point, arguments):
        return {
            "op": op.signature.full_name,
            "form": entry_point.form.value,
            "sample": str(case),
            "arguments": arguments,
            **_outcome(entry_point, arguments),
        }

    def given(tracks):
        types = {argument.name: argument.type for argument in op.arguments}
        return {name: encoded(v, types[name], tracks=tracks) for name, v in case.values.items()}

    functional, *others = op.entry_points
    is_pure = not any(argument.type.mutable for argument in op.arguments)
    for case, is_first in _small_samples(op):
        made = shared(functional, given(tracks=is_pure and case.dtype == "float32"))
        yield made
        if is_first and case.dtype in ("float32", "int64") and "results" in made:
            for entry_point in others:
                outs = {
                    out.name: {"tensor": like["tensor"] | {"shape": [0], "data": ""}}
                    for out, like in zip(entry_point.outs, made["results"], strict=False)
                }
                yield shared(entry_point, given(tracks=False) | outs)


def shared_cases():
    with warnings.catch_warnings(action="ignore"):
        return [case for op in REGISTRY.public_ops for case in _cases_of(op)]


def write_cases(path):
    path.write_text("".join(f"{json.dumps(case)}\n" for case in shared_cases()))
    return path


if __name__ == "__main__":
    write_cases(Path(sys.argv[1]))
