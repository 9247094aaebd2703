"""Runs inside Pyodide, and gives the outcome of each of tests/languages/shared_cases.py's cases."""

import base64
import json
import sys
import warnings
from pathlib import Path

import rushlight as torch


def decoded_tensor(dtype, shape, data, requires_grad):
    tensor = torch.empty(shape, dtype=getattr(torch, dtype))
    if data:
        raw = torch.tensor(list(base64.b64decode(data)), dtype=torch.uint8)
        tensor.copy_(raw.view(tensor.dtype).view(shape))
    return tensor.requires_grad_(requires_grad)


def decoded(value):
    match value:
        case list():
            return [decoded(item) for item in value]
        case {"tensor": described}:
            return decoded_tensor(**described)
        case {"int": text}:
            return int(text)
        case {"float": text}:
            return float(text)
        case {"complex": parts}:
            return complex(*map(float, parts))
        case {"device": name}:
            return torch.device(name)
        case {"generator": seed}:
            return torch.Generator().manual_seed(seed)
        case {"dtype": name} | {"layout": name} | {"memory_format": name}:
            return getattr(torch, name)
    return value


def encoded(value):
    match value:
        case list() | tuple():
            return [encoded(item) for item in value]
        case torch.Tensor():
            dense = torch.empty(value.numel(), dtype=value.dtype).copy_(value.detach().flatten())
            data = base64.b64encode(bytes(dense.view(torch.uint8).tolist())).decode()
            return {"tensor": encoded(value.dtype) | {"shape": list(value.shape), "data": data}}
        case torch.dtype():
            return {"dtype": str(value).removeprefix("torch.")}
        case None | bool():
            return value
        case complex():
            return {"complex": [str(value.real), str(value.imag)]}
    return {type(value).__name__: str(value)}


def outcome(case):
    values = {name: decoded(value) for name, value in case["arguments"].items()}
    keywords = dict(values)
    if case["form"] == "out":
        names = [n for n, v in values.items() if n.startswith("out") and torch.is_tensor(v)]
        outs = tuple(map(keywords.pop, names))
        keywords["out"] = outs if len(outs) > 1 else outs[0]
    name = case["op"].partition(".")[0] + "_" * (case["form"] == "inplace")
    if "self" in keywords:
        keywords["input"] = keywords.pop("self")
    torch.manual_seed(1)
    try:
        returned = getattr(torch._C.ops, name)(**keywords)
    except Exception as error:
        return {"error": type(error).__name__.lstrip("_"), "message": str(error)}
    results = [returned] if len(case.get("results", [0])) == 1 else list(returned or ())
    found = {"results": encoded(results)}
    if "gradients" in case:
        results[0].sum().backward()
        found["gradients"] = {name: encoded(values[name].grad) for name in case["gradients"]}
    return found


warnings.simplefilter("ignore")
with Path("/cases.jsonl").open() as lines:
    print(json.dumps([outcome(json.loads(line)) for line in lines]))
assert "numpy" not in sys.modules
