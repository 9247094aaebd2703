"""Past a limit in docs/limits.md, or if a file claims more than it holds, refusal is quick."""

import copy
import io
import json
import struct
import zipfile

import pytest

import rushlight
from robustness.child import needs_plain_memory, output_of

MEGABYTES, SECONDS = 300, 10


def zipped(entries):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()


def pickled(body):
    return zipped({"a/data.pkl": b"\x80\2" + body + b"."})


def safetensors(header):
    return struct.pack("<Q", len(header)) + header


def claiming_a_huge_directory():
    rushlight.save(1, file := io.BytesIO())
    contents = bytearray(file.getvalue())
    struct.pack_into("<Q", contents, contents.rindex(b"PK\6\6") + 40, 2**50)
    return contents


def legacy_with_a_huge_storage():
    rushlight.save(
        rushlight.ones(70_000), file := io.BytesIO(), _use_new_zipfile_serialization=False
    )
    return file.getvalue().replace(b"J" + struct.pack("<i", 70_000), b"J\xff\xff\xff\x7f")


def model(change):
    """A traced model, whose JSON `change` edits or replaces."""
    traced = rushlight.jit.trace(rushlight.nn.Tanh(), rushlight.ones(2))
    rushlight.jit.save(traced, file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    entries = {name: archive.read(name) for name in archive.namelist()}
    program = json.loads(entries["archive/models/model.json"])
    entries["archive/models/model.json"] = change(program) or json.dumps(program)
    return zipped(entries)


def with_outputs(count, key="k"):
    def change(program):
        leaves = {"type": "builtins.tuple", "children_spec": [{}] * count}
        tree = {"type": "builtins.dict", "context": json.dumps([key]), "children_spec": [leaves]}
        call = program["graph_module"]["module_call_graph"][0]["signature"]
        call["out_spec"] = json.dumps([1, tree])

    return model(change)


def with_unknown_ops(program):
    node = {"inputs": [], "outputs": []}
    program["graph_module"]["graph"]["nodes"] += [
        node | {"target": f"f{i}"} for i in range(100_000)
    ]


def with_doubling_lists(program):
    graph = program["graph_module"]["graph"]
    [name] = copy.deepcopy(graph["inputs"])
    outputs = [{"as_tensors": [name["as_tensor"]] * 2}]
    inner = {"inputs": [name], "nodes": [], "outputs": outputs, "tensor_values": {}}
    inputs = [{"arg": a} for a in ({"as_bool": True}, {"as_graph": {"graph": inner}}, name)]
    target = "torch.ops.higher_order.wrap_with_set_grad_enabled"
    graph["nodes"] += [{"target": target, "inputs": inputs, "outputs": [name]}] * 60


CHECKPOINTS = {
    "needs 1125899906842624 at offset": claiming_a_huge_directory,
    "too few for the storage": legacy_with_a_huge_storage,
    "has no end": lambda: pickled(b"\x8d" + struct.pack("<Q", 2**40)),
    "nest at most 256 deep": lambda: pickled(b"N" + b"\x85" * 500_000),
    "at most 100000000 values": lambda: pickled(b"N" + b"q\0h\0\x86" * 60),
    "header exceeds 100 MB": lambda: struct.pack("<Q", 2**31) + b"{}",
    "nests more than 256 deep": lambda: safetensors(b'{"a":' + b"[" * 15_000_000),
    "more than 20000000 values": lambda: safetensors(b'{"a":[' + b"0," * 20_000_000 + b"0]}"),
    "'shape' is missing or not valid": lambda: safetensors(
        json.dumps({"a": {"dtype": "U8", "shape": [0] * 65, "data_offsets": [0, 0]}}).encode()
    ),
}
MODELS = {
    "model.json holds more than 20000000 values": lambda: model(lambda _: "[" + "0," * 20_000_001),
    "model.json nests more than 256 deep": lambda: model(lambda _: "[" * 1_000_000),
    "at most 20000 inputs, and as many outputs": lambda: with_outputs(20_001),
    "a name of more than 1000 characters": lambda: with_outputs(20_000, "k" * 1_000_000),
    "lacks: f0, f1": lambda: model(with_unknown_ops),
    "the name of a single value": lambda: model(with_doubling_lists),
    "lacks: the guard": lambda: model(lambda p: p.update(guards_code=["1+" * 5_000_000 + "1"])),
}


@needs_plain_memory
@pytest.mark.parametrize("cause", CHECKPOINTS | MODELS)
def test_a_file_is_refused_under_caps(tmp_path, cause):
    (tmp_path / "file").write_bytes((CHECKPOINTS | MODELS)[cause]())
    program = f"""
        load = {"torch.jit.load" if cause in MODELS else "torch.load"}
        limit_memory({MEGABYTES})
        resource.setrlimit(resource.RLIMIT_CPU, ({SECONDS}, {SECONDS}))
        try:
            load(sys.argv[1])
        except Exception as error:
            print(error)
    """
    assert cause in output_of(program, tmp_path / "file")


def test_the_highest_rank():
    x = rushlight.ones([1] * 63 + [2], requires_grad=True)
    (x * x).transpose(0, -1).sum().backward()
    assert x.grad.flatten().tolist() == [2, 2]
    with pytest.raises(RuntimeError, match="at most 64 dimensions"):
        x.unsqueeze(0)


def test_a_history_has_no_limit_on_its_length():
    x = y = rushlight.ones((), requires_grad=True)
    for _ in range(300_000):
        y = y + 1
    y.backward()
    del y
    assert x.grad == 1


def test_a_model_of_a_hundred_thousand_ops_runs():
    def lengthen(program):
        [node] = nodes = program["graph_module"]["graph"]["nodes"]
        [first], [result] = node["inputs"], node["outputs"]
        lean = {"target": "torch.ops.aten.neg.default", "outputs": [result]}
        nodes += [lean | {"inputs": [first | {"arg": result}]}] * 99_999

    x = rushlight.ones(2)
    assert rushlight.equal(rushlight.jit.load(io.BytesIO(model(lengthen)))(x), -x.tanh())
