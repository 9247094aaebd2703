"""The NEON kernels, under qemu, get this machine's results. `make test-aarch64` runs this."""

import pytest

import rushlight
from javascript.test_shared_cases import check
from languages import test_shared_cases as shared
from languages.shared_cases import encoded
from languages.test_guides import pytorch_s_output
from languages.toolchains import MAIN, ROOT, STRICT_C, Build, numbers_in, run

ERRORS = {code: name for name, code in shared.ERROR_CODES.items()}


class CrossBuild(Build):
    def run_c(self, source, scratch, *arguments):
        lib, program = self.library.parent, scratch / source.stem
        options = [f"-I{self.header.parent}", f"-I{scratch}", f"-L{lib}", f"-Wl,-rpath,{lib}"]
        zlib = lib.parent / "zlib/cmeel.prefix/lib64"  # The emulated system has none.
        options.append(f"-Wl,-rpath-link,{zlib}")
        run("aarch64-linux-gnu-gcc", *STRICT_C, *options, source, "-lrushlight", "-o", program)
        # A processor with NEON and no later extension.
        emulator = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu"]
        return run(*emulator, "-E", f"LD_LIBRARY_PATH={zlib}", program, *arguments)


ARM = CrossBuild(MAIN.folder / "aarch64")


def in_the_cases_form(case, outcome):
    if isinstance(outcome, int):
        return {"error": ERRORS[outcome]}
    results, gradients = outcome
    declared = shared.entry_point_of(case).op.results
    named = zip(case.get("gradients", ()), gradients, strict=True)
    return {
        "results": [encoded(found, r.type) for found, r in zip(results, declared, strict=True)],
        "gradients": {name: encoded(gradient, shared.TENSOR) for name, gradient in named},
    }


def test_shared_cases(tmp_path, monkeypatch):
    cases, paths = shared.all_cases(), (tmp_path / "cases.pt", tmp_path / "outcomes.pt")
    rushlight.save([shared.stored(case) for case in cases], paths[0])
    monkeypatch.setattr(shared, "MAIN", ARM)
    shared.run_c(tmp_path, *paths)
    failures = []
    for case, outcome in zip(cases, rushlight.load(paths[1]), strict=True):
        try:
            check(case, in_the_cases_form(case, outcome), is_exact=False)
        except AssertionError as error:
            cause = " ".join(str(error).split())[:200]
            failures.append(f"{case['op']} {case['form']} {case['sample']}: {cause}")
    print(len(cases), "cases")
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def test_training(tmp_path):
    assert numbers_in(ARM.run_c(ROOT / "examples/c/train.c", tmp_path)) == pytorch_s_output()
