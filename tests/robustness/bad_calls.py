"""Makes seeded calls with spoiled arguments, and reports each one that does not return.

    python -m robustness.bad_calls SEEDS FIRST END

A call depends only on its number, so `FIRST` and `END` can single one out. The calls run in a child
process, and a new child carries on after one that dies.
"""

import ctypes
import mmap
import os
import pickle
import random
import resource
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from codegen.registry.signature import DTYPE_NAMES
from languages.abi import NO_TENSORS, NULL, Failure, check, ffi, lib
from robustness.leaks import CAN_FIND_LEAKS, own_leaks
from robustness.operands import DEFAULT, Caller, DType, Tensor, info, tensors_in
from robustness.spoiling import spoiled

MOST_MEMORY = 2**30
# In seconds of processor time. With a huge size, a call can be sound and still take for ever.
PATIENCE, PATIENCE_WITH_HUGE_SIZES = 10, 0.1


class Progress(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("call", "refused", "accepted")]


def _retyped(value, dtype):
    if isinstance(value, list):
        return [_retyped(item, dtype) for item in value]
    is_float = isinstance(value, Tensor) and value.dtype.name == "float32"
    return replace(value, dtype=dtype) if is_float else value


def bad_call(entry_points, number):
    """The op's name, its arguments, and whether gradients are wanted."""
    chance = random.Random(number)
    name, declared, seeds = entry_points[number % len(entry_points)]
    seed, dtype = chance.choice(seeds or [{}]), DType(chance.choice(DTYPE_NAMES))
    targets = {a.name: Tensor(np.ones(0)) for a in declared if a.keyword_only and a.type.mutable}
    arguments = [(targets | seed).get(argument.name, DEFAULT) for argument in declared]
    if chance.random() < 0.3:
        arguments = _retyped(arguments, dtype)
    for _ in range(chance.choice((1, 1, 1, 2, 2, 3, 5)) if declared else 0):
        place = chance.randrange(len(declared))
        others = [argument for argument in arguments if isinstance(argument, Tensor)]
        arguments[place] = spoiled(chance, declared[place].type, arguments[place], others)
    return name, arguments, chance.random() < 0.4


def _use(caller, tensor):
    """Reads a result and goes back through it, where a wrong shape would show."""
    described = ffi.new("rush_tensor_info*")
    check(lib.rush_tensor_get_info(tensor, described))
    if described.numel > 100_000:
        return
    lib.rush_tensor_retain(tensor)
    total = caller.call("sum", caller.call("abs", caller.adopt(tensor)))
    if described.requires_grad:
        outputs = ffi.new("rush_tensor*[]", [info(total).tensor])
        check(lib.rush_backward(NULL, (outputs, 1), NO_TENSORS, NO_TENSORS, (True, False, False)))


def _is_accepted(name, arguments, tracks):
    with Caller(tracks) as caller:
        try:
            result = caller.call(name, *arguments)
        except Failure as failure:
            assert str(failure).partition(": ")[2], "the error gives no cause"
            return False
        for tensor in tensors_in(result):
            with suppress(Failure):
                _use(caller, tensor)
    return True


def _has_huge_size(value):
    if isinstance(value, Tensor):
        largest = np.abs(value.elements.astype(complex)).max(initial=0)
        return not largest < 1e9 or _has_huge_size([value.steps, value.source])
    if isinstance(value, list | tuple):
        return any(map(_has_huge_size, value))
    return isinstance(value, int | float) and abs(value) > 1e9


def _make_calls(entry_points, numbers, progress):
    for progress.call in numbers:
        name, arguments, tracks = bad_call(entry_points, progress.call)
        seconds = PATIENCE_WITH_HUGE_SIZES if _has_huge_size(arguments) else PATIENCE
        signal.setitimer(signal.ITIMER_PROF, seconds)
        is_accepted = _is_accepted(name, arguments, tracks)
        signal.setitimer(signal.ITIMER_PROF, 0)
        progress.accepted += is_accepted
        progress.refused += not is_accepted


def _exit_code_of(work):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _limit_memory():
    """A sanitizer reserves terabytes, and has a limit of its own in its options."""
    if not CAN_FIND_LEAKS:
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
        resource.setrlimit(resource.RLIMIT_AS, (in_use + MOST_MEMORY,) * 2)


def main(seeds, first, end):
    entry_points = pickle.loads(Path(seeds).read_bytes())
    progress = Progress.from_buffer(mmap.mmap(-1, ctypes.sizeof(Progress)))
    _limit_memory()
    left, unfinished, faults = range(int(first), int(end)), set(), 0
    numbers = left
    while code := _exit_code_of(lambda: _make_calls(entry_points, left, progress)):  # noqa: B023
        unfinished.add(progress.call)
        left = range(progress.call + 1, left.stop)
        name, arguments, tracks = bad_call(entry_points, progress.call)
        if code != -signal.SIGPROF or not _has_huge_size(arguments):
            faults += 1
            print(
                f"Call {progress.call} ended with {code}: {name}{arguments} {tracks=}", flush=True
            )
    print(f"{progress.refused} refused, {progress.accepted} accepted,", end=" ")
    print(f"{len(unfinished) - faults} stopped as too long, {faults} faults", flush=True)
    if CAN_FIND_LEAKS and not faults:
        for number in set(numbers) - unfinished:
            _is_accepted(*bad_call(entry_points, number))
        faults = len(leaks := own_leaks())
        print(*leaks, sep="\n\n", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
