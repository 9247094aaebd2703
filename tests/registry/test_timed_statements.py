"""What the speed sweep times must run, and give PyTorch's answer."""

import sys
import timeit
import warnings

from benchmarks.sweep import run, worker
from benchmarks.sweep.cases import draw_cases


def test_every_statement_agrees_with_pytorch(monkeypatch):
    monkeypatch.setattr(worker, "SAMPLE_SECONDS", 0)
    cases = [case for case in draw_cases(0) if case.size == "tiny"]
    with warnings.catch_warnings():
        ours, theirs = (worker.run_cases(library, cases) for library in ("rushlight", "torch"))
    timings = [
        run.judge(case, {"rushlight": own, "torch": oracle})
        for case, own, oracle in zip(cases, ours, theirs, strict=True)
    ]
    assert [f"{timing.case}: {timing.fault}" for timing in timings if timing and timing.fault] == []
    assert {timing.case.work for timing in timings if timing} == {case.work for case in cases}


def test_no_statement_leaves_python_objects_behind():
    def growth(timer):
        before = sys.getallocatedblocks()
        timer.timeit(200)
        return sys.getallocatedblocks() - before

    leaking = []
    for case in draw_cases(0):
        if (case.size, case.dtype, case.backward) == ("tiny", "float32", False):
            statement, names = worker._prepare("rushlight", case)
            timer = timeit.Timer(statement, "import gc; gc.enable()", globals=names)
            # The first turns fill caches and Python's free lists.
            if all(growth(timer) >= 200 for _ in range(15)):
                leaking.append(statement)
    assert leaking == []
