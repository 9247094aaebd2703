"""Writes the fuzzer's first inputs, in the forms that targets.cpp describes: `seeds.py FOLDER`."""

import argparse
import builtins
import collections
import datetime
import io
import json
import sys
import warnings
import zipfile
from pathlib import Path, PureWindowsPath

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

_UNREAD = {"metadata", "nn_module_stack", "treespec_namedtuple_fields", "verifiers"}


def _values():
    """Each has at most two storages, of 48 bytes."""
    x = torch.arange(12.0).reshape(3, 4)
    labelled, state = x.clone(), collections.OrderedDict(a=x)
    labelled.note, state._metadata = "text", {"": {"version": 1}}
    return [
        x,
        [x, x.t()[1], nn.Parameter(x), labelled],
        state,
        (torch.ones(6, dtype=torch.complex64).conj(), torch.ones(48, dtype=torch.bool)),
        {1: {2}, "b": b"\xff", None: x.shape, 2.5: 2**70, (): 1j, False: bytearray(2)},
        [x.dtype, x.device, x.layout, collections.Counter("aab"), frozenset([1])],
        x.untyped_storage(),
        [np.float32(1), np.uint64(2**63), np.str_("é"), np.datetime64("2020"), np.float16],
        [np.ones((2, 3), ">u2", order="F"), np.ones((2, 3, 2), "c8").transpose(1, 0, 2)],
        [np.array(["a", "é"]), np.array([None, {}]), np.array(["a"], "T"), np.zeros(1, "i4,f2")],
        argparse.Namespace(path=Path("/a", "b"), drive=PureWindowsPath("C:/a"), steps=range(3)),
        [collections.defaultdict(list, a=[1]), collections.deque([1], 2), builtins.frozendict(a=1)],
        datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC),
    ]


def _saved(save, value, **options):
    file = io.BytesIO()
    save(value, file, **options)
    return file.getvalue()


def _entries(contents):
    archive = zipfile.ZipFile(io.BytesIO(contents))
    return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def _deflate(contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in _entries(contents).items():
            archive.writestr(f"archive/{name}", data)
    return file.getvalue()


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.wide = nn.Buffer(torch.ones(64, 64))
        self.total = nn.Buffer(torch.ones(()))
        self.places = nn.Buffer(torch.zeros(2).long())

    def forward(self, x):
        return self.function(self, x)


def _blocks(self, x):
    with torch.no_grad():
        y = x.sin()
    with torch.autocast("cpu"):
        return {"y": y, "z": [x @ x, None]}


def _models():
    def layers(*members):
        return nn.Sequential(*members).eval()

    functions = [
        lambda self, x: torch.cond(x.sum() > 0, lambda a: a + 1, lambda a: a.cos(), (x,)),
        lambda self, x: x[: x.shape[0] // 2].view(-1, 2 * x.shape[2]) * (x.shape[0] % 3),
        lambda self, x: self.total.add_(x.sum()) + x.max(1).values[:, self.places],
        lambda self, x: torch.cat(x.split(2, 1), 2).to(torch.float64).mul_(2).softmax(-1),
        lambda self, x: functional.interpolate(x, scale_factor=1.5) + torch.tensor([1.0]),
        lambda self, x: functional.scaled_dot_product_attention(x, x, x, is_causal=True),
        lambda self, x: x.new_ones(x.nonzero().shape[0]) + x.sum().item(),
        lambda self, x: (x.view(-1, 4).repeat(1, 16) @ self.wide).tanh() * 2 + 1,
        _blocks,
    ]
    return [
        *map(Function, functions),
        layers(nn.Linear(4, 3), nn.GELU(), nn.LayerNorm(3), nn.Dropout()),
        layers(nn.Unflatten(2, (2, 2)), nn.Conv2d(4, 2, 1), nn.BatchNorm2d(2), nn.MaxPool2d(2)),
    ]


def _exports():
    x = torch.ones(2, 4, 4)
    for model in _models():
        shapes = torch.export.ShapesCollection()
        shapes[x] = {0: torch.export.Dim.AUTO}
        program = torch.export.export(model, (x,), dynamic_shapes=shapes)
        yield from (_saved(torch.export.save, p) for p in (program, program.run_decompositions()))


def _documents(contents):
    """Without what the reader passes over, which would only slow the fuzzer."""

    def lean(members):
        if values := members.get("tensor_values"):
            ends = json.dumps([members["inputs"][-1], members["outputs"]])
            members["tensor_values"] = {k: v for k, v in values.items() if f'"{k}"' in ends}
        return {key: value for key, value in members.items() if key not in _UNREAD}

    entries = _entries(contents).items()
    documents = {n: json.loads(data, object_hook=lean) for n, data in entries if ".json" in n}
    documents["models/model.json"]["guards_code"].append(
        "1 <= max(L['flat_args'][0].size()[0], 2) ** 2 < 99 and not 3 % 2 == (0 if True else 1.5)"
    )
    return json.dumps(documents).encode()


def _safetensors():
    tensors = {"a": torch.ones(2, 3), "b": torch.arange(2), "é": torch.ones(0).bool()}
    for metadata in (None, {"format": "pt"}):
        contents = safetensors.torch.save(tensors, metadata)
        end = 8 + int.from_bytes(contents[:8], "little")
        yield contents[8:end] + b"\0" + contents[end:]


def seeds():
    exports = list(_exports())
    zips = [_saved(torch.save, v, pickle_protocol=p) for v in _values() for p in (2, 5)]
    legacy = [_saved(torch.save, v, _use_new_zipfile_serialization=False) for v in _values()]
    return {
        "zip": [*zips[::2], exports[0], *map(_deflate, [*zips[:6:2], exports[0]])],
        "pickle": [*(_entries(contents)["data.pkl"] for contents in zips), *legacy],
        "safetensors": list(_safetensors()),
        "shards": [b'{"metadata": {}, "weight_map": {"a": "1.safetensors", "b": "sub/2.bin"}}'],
        "graph": [_documents(contents) for contents in exports],
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, contents in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(contents)
