"""From one seed, each layer in Go and in JavaScript starts, computes and saves as PyTorch's."""

import functools

import pytest
import torch

from codegen.emit.typescript_layers import layer_files
from codegen.errors import RegistryError
from codegen.layers.definitions import load_definitions
from codegen.registry.load import load_registry
from languages.layer_cases import CASES, LAYERS
from languages.toolchains import HERE, MAIN, ROOT, run
from mirror import leaves


@functools.cache
def pytorch_s_results():
    def results(case):
        torch.manual_seed(0)
        layer = getattr(torch.nn, case.name)(*case.arguments, **case.options)
        keywords = dict(case.keywords)
        if "cx" in keywords:
            keywords["hx"] = keywords["hx"], keywords.pop("cx")

        def outputs():
            return [each for each in leaves(layer(*case.inputs, **keywords)) if each is not None]

        trained = outputs()
        if trained[0].requires_grad:
            trained[0].sin().sum().backward()
        grads = [parameter.grad for parameter in layer.parameters()]
        return [dict(layer.eval().state_dict()), trained, grads, outputs()]

    return [results(case) for case in CASES]


def assert_as_in_pytorch(folder):
    found = torch.load(folder / "found.pt")
    for case, ours, theirs in zip(CASES, found, pytorch_s_results(), strict=True):
        about = f"{case.name}{case.arguments} with {list(case.options)}"
        assert list(ours[0]) == list(theirs[0]), about
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5, msg=f"{about}: {{}}".format)


@functools.cache
def registry():
    return load_registry([ROOT / "ops.yaml"])


@pytest.fixture
def folder(tmp_path):
    torch.save([case.tensors for case in CASES], tmp_path / "given.pt")
    return tmp_path


def test_every_layer_has_a_case():
    assert {case.name for case in CASES} == set(LAYERS)


def test_go(folder):
    cases = "".join(f"{case.go()},\n" for case in CASES)
    (folder / "cases.go").write_text(f"""package main
import (torch "rushlight"; "rushlight/nn")
var cases = []func(tensors) (any, func() tensors){{\n{cases}}}""")
    MAIN.run_go([HERE / "runners/layers.go"], folder, "run", ".")
    assert_as_in_pytorch(folder)


@pytest.mark.parametrize("backend", ["addon", "wasm"])
def test_javascript(folder, backend):
    cases = ",\n".join(case.javascript() for case in CASES)
    (folder / "cases.js").write_text(f"module.exports = (nn) => [{cases}];")
    MAIN.node_project([HERE / "runners/layers.js"], folder)
    run("node", "layers.js", cwd=folder, RUSHLIGHT_BACKEND=backend)
    assert_as_in_pytorch(folder)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("forward: tanh(inptu)", "3: Mine: unknown name 'inptu'; did you mean 'input'"),
        ("forward: tahn(input)", "3: Mine: unknown function 'tahn'"),
        ("forward: tanh(input, size)", r"3: Mine: the arguments do not fit tanh\(Tensor self"),
        ("forward: input + input", "3: Mine: '\\+' cannot take Tensor"),
        ("forward: size", "3: Mine: expected Tensor, but"),
        ("forward: |\n    size = 2\n    input", "4: Mine: cannot assign to 'size'"),
        ("froward: input", "3: Mine: unknown key 'froward'"),
        ("own: [go]", "1: Mine: missing key 'forward'"),
    ],
)
def test_a_fault_is_reported_with_its_line(tmp_path, keys, cause):
    for name in ("functions", "optimizers"):
        (tmp_path / f"{name}.yaml").touch()
    (tmp_path / "layers.yaml").write_text(f"- layer: Mine(int size)\n  doc: Mine.\n  {keys}\n")
    with pytest.raises(RegistryError, match=f"layers.yaml:{cause}"):
        layer_files(registry(), load_definitions(tmp_path))
