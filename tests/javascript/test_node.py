"""The installed package, in Node, on both back ends."""

import gzip
import json
import shutil
from collections import Counter

import pytest
import safetensors.torch
import torch

from languages.exported import assert_was_tuned
from languages.toolchains import ROOT, numbers_in, run


@pytest.mark.parametrize(
    "suite", ["ops.test.mjs", "memory.test.js", "nn.test.js", "defaults.test.js"]
)
def test_suite(node, suite):
    node("--expose-gc", "--test", suite)


def test_loaded_models(node, project):
    (project / "tuned.pt2").unlink(missing_ok=True)
    node("--test", "models.test.js")
    assert_was_tuned(project)


def test_declarations(project):
    compiler = ROOT / "bindings/js/node_modules/.bin/tsc"
    options = ["--strict", "--module", "nodenext", "--target", "esnext"]
    run(compiler, *options, "--lib", "esnext", "types.ts", cwd=project)
    for backend in ("addon", "wasm"):
        run("node", "types.js", cwd=project, RUSHLIGHT_BACKEND=backend)


def test_example(node):
    x = torch.tensor([-1, 0.5, 2], requires_grad=True)
    (x * x.tanh()).sum().backward()
    assert numbers_in(node("gradient.js")) == pytest.approx(x.grad.tolist(), abs=2e-6)


def test_wasm_serves_where_the_addon_does_not_load(project, tmp_path):
    package = shutil.copytree(project / "node_modules/rushlight", tmp_path / "package")
    program = "-p", "require('./package').torch.backend"
    assert run("node", *program, cwd=tmp_path, RUSHLIGHT_BACKEND="") == "addon\n"
    [addon] = package.glob("native/*/rushlight.node")
    addon.write_text("for another system")
    assert run("node", *program, cwd=tmp_path, RUSHLIGHT_BACKEND="") == "wasm\n"


@pytest.mark.parametrize("name", ["rushlight.wasm", "browser.mjs"])
def test_download_size(project, name):
    code = (project / "node_modules/rushlight/dist" / name).read_bytes()
    assert len(gzip.compress(code)) <= 2_200_000


@pytest.mark.parametrize(
    ("loop", "step_count"),
    [
        ("largeTensors", 300),
        ("newLeaves", 20_000),
        ("inference", 1000),
        ("tinyInference", 4000),
        ("tinyStoredLosses", 4000),
        ("transformer", 600),
        ("autogradFeatures", 10_000),
    ],
)
def test_unscoped_loop_has_bounded_memory(project, loop, step_count):
    arguments = "node", "long_loop.js", loop, str(step_count)
    addon, wasm = (
        json.loads(run(*arguments, cwd=project, RUSHLIGHT_BACKEND=backend))
        for backend in ("addon", "wasm")
    )
    assert addon["peakMegabytes"] < 300
    assert wasm["peakMegabytes"] < 300
    # Rounding differs between the back ends, and training amplifies it.
    assert wasm["results"] == pytest.approx(addon["results"], rel=1e-2)


@pytest.mark.parametrize("loop", ["optimizer", "dataAssignment"])
def test_wasm_memory_usage_does_not_grow(project, loop):
    arguments = "node", "--expose-gc", "long_loop.js", loop, "10000"
    measured = json.loads(run(*arguments, cwd=project, RUSHLIGHT_BACKEND="wasm"))
    assert measured["growthMegabytes"] < 4


def test_checkpoints_pass_to_and_from_pytorch(node, tmp_path):
    state = torch.nn.Linear(3, 2).half().state_dict()
    others = {"epoch": 7, "betas": (0.9, 0.5), "counts": Counter({1: 2}), "name": "é"}
    torch.save({"state": state, "others": others, "dtype": torch.int8}, tmp_path / "in.pt")
    program = """
        const { torch } = require("rushlight");
        process.chdir(process.argv[1]);
        const loaded = torch.load("in.pt");
        torch.save(loaded, "in.pt");
        torch.save(loaded.state, "out.safetensors");
        torch.save(torch.load("out.safetensors"), "again.pt");"""
    node("-e", program, tmp_path)
    back = torch.load(tmp_path / "in.pt")
    assert (back["others"], back["dtype"]) == (others | {"betas": [0.9, 0.5]}, "int8")
    as_safetensors = safetensors.torch.load_file(tmp_path / "out.safetensors")
    for actual in (back["state"], as_safetensors, torch.load(tmp_path / "again.pt")):
        torch.testing.assert_close(actual, dict(state), rtol=0, atol=0)


def test_seeds_give_pytorch_s_numbers(node):
    program = """
        const { torch } = require("rushlight");
        const unseeded = torch.rand([4]);
        torch.manual_seed(5);
        JSON.stringify([unseeded, torch.rand([3]), torch.randn([40]), torch.randperm(9)])"""
    unseeded, *actual = json.loads(node("-p", program))
    torch.manual_seed(5)
    expected = [torch.rand(3), torch.randn(40), torch.randperm(9)]
    torch.testing.assert_close([torch.tensor(values) for values in actual], expected)
    assert unseeded != json.loads(node("-p", program))[0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex128])
@pytest.mark.parametrize("shape", [(70, 70), (90, 41), (35, 80)])
def test_large_factorisations(node, tmp_path, dtype, shape):
    """On wasm these are Eigen's, whose blocked algorithms small samples do not reach."""
    torch.manual_seed(0)
    a = torch.randn(shape, dtype=dtype)
    definite = a @ a.mH / 50 + torch.eye(len(a))
    torch.save([a, definite], path := tmp_path / "matrices.pt")
    program = """
        const { torch } = require("rushlight");
        const [a, definite] = torch.load(process.argv[1]);
        const [q, r] = torch.linalg_qr(a, "complete");
        const [u, s, vh] = torch.linalg_svd(a, false);
        const [values, vectors] = torch.linalg_eigh(definite.triu(), "U");
        torch.save(
          [q, r, s, u.mul(s).matmul(vh), torch.linalg_svdvals(a), values,
           vectors.mul(values).matmul(vectors.mH), torch.linalg_cholesky(definite),
           torch.linalg_solve(definite.flip([0]), a)],
          process.argv[1]);"""
    node("-e", program, path)
    wide, wide_definite = (x.to(torch.promote_types(dtype, torch.float64)) for x in (a, definite))
    singular = torch.linalg.svdvals(wide)
    expected = [
        *(*torch.linalg.qr(wide, "complete"), singular, wide, singular),
        *(torch.linalg.eigvalsh(wide_definite), wide_definite),
        *(torch.linalg.cholesky(wide_definite), torch.linalg.solve(wide_definite.flip(0), wide)),
    ]
    tolerance = 200 * torch.finfo(dtype).eps
    torch.testing.assert_close(
        torch.load(path), expected, check_dtype=False, rtol=tolerance, atol=tolerance
    )
