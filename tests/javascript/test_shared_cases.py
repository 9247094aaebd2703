"""Both back ends, and Python under Pyodide, get the results that native Python gets."""

import base64
import json
import os
import sys
from pathlib import Path

import torch

from languages.toolchains import MAIN, ROOT, run

HERE = Path(__file__).parent


def phases(found, wanted):
    return (wanted.conj() * found).sum(-2, keepdim=True).sgn().detach()


# Each gives the wanted results the phases of those that were found.
VECTORS = {
    "linalg_eigh": lambda found, values, q: [values, q * phases(found[1], q)],
    "linalg_svd": lambda found, u, s, vh: [u * phases(found[0], u), s, vh * phases(found[0], u).mH],
}


def decoded(value):
    match value:
        case list():
            return [decoded(item) for item in value]
        case {"tensor": {"dtype": dtype, "shape": shape, "data": data}}:
            tensor = torch.zeros(shape, dtype=getattr(torch, dtype))
            raw = torch.tensor(list(base64.b64decode(data or "")), dtype=torch.uint8)
            return raw.view(tensor.dtype).view(shape) if data else tensor
        case {"int": text}:
            return int(text)
        case {"float": text}:
            return float(text)
        case {"complex": parts}:
            return complex(*map(float, parts))
    return value


def assert_same(found, wanted, is_exact):
    if isinstance(wanted, list):
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair, is_exact)
    elif isinstance(wanted, dict) and "tensor" in wanted:
        tolerance = {"rtol": 0, "atol": 0} if is_exact else {}
        if wanted["tensor"]["data"] is None:
            found = {"tensor": found["tensor"] | {"data": None}}
        if found["tensor"] | {"requires_grad": False} != wanted["tensor"]:
            torch.testing.assert_close(decoded(found), decoded(wanted), equal_nan=True, **tolerance)
    else:
        found, wanted = decoded(found), decoded(wanted)
        assert found == wanted or (found != found and wanted != wanted), f"{found} != {wanted}"


def check_up_to_phase(case, outcome):
    """Eigen and LAPACK may each give any vector its own sign or phase."""
    found, wanted = decoded(outcome["results"]), decoded(case["results"])
    with_phases = VECTORS[case["op"]]
    torch.testing.assert_close(found, with_phases(found, *wanted))
    for name in case.get("gradients", {}):
        matrix = decoded(case["arguments"][name]).requires_grad_()
        others = [value for key, value in case["arguments"].items() if key != name]
        results = getattr(torch.ops.aten, case["op"])(matrix, *others)
        with_phases(found, *results)[0].sum().backward()
        torch.testing.assert_close(decoded(outcome["gradients"][name]), matrix.grad)


def check(case, outcome, is_exact):
    assert outcome.get("error") == case.get("error"), outcome.get("message")
    if "error" in case:
        return
    if case["op"] in VECTORS and not is_exact:
        check_up_to_phase(case, outcome)
        return
    assert_same(outcome["results"], case["results"], is_exact)
    for name, gradient in case.get("gradients", {}).items():
        assert_same(outcome["gradients"][name], gradient, is_exact)


def test_shared_cases(project, tmp_path, monkeypatch):
    # The native kernels that, like WebAssembly's, have 16-byte vectors and no fused multiply-add.
    monkeypatch.setenv("RUSHLIGHT_ISA", "baseline")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    run(sys.executable, "-m", "languages.shared_cases", path := tmp_path / "cases.jsonl", cwd=ROOT)
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    outputs = {
        backend: run("node", "run_cases.js", path, cwd=project, RUSHLIGHT_BACKEND=backend)
        for backend in ("addon", "wasm")
    }
    in_pyodide = HERE / "pyodide.js", MAIN.folder / "site", HERE / "run_cases_in_pyodide.py"
    outputs["pyodide"] = run("node", *in_pyodide, path)
    failures = []
    for place, output in outputs.items():
        for case, outcome in zip(cases, json.loads(output), strict=True):
            try:
                check(case, outcome, is_exact=place == "addon")
            except AssertionError as error:
                cause = " ".join(str(error).split())[:200]
                failures.append(f"{place}: {case['op']} {case['form']} {case['sample']}: {cause}")
    assert len(cases) > 5000
    assert not failures, "\n".join(failures)
