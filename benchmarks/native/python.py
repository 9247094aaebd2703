"""Times the Python package. benchmarks/c_and_go.py describes the requests."""

import functools
import sys
import timeit

import rushlight

STATEMENTS = {
    "add": "a.add(b)",
    "tanh": "a.tanh()",
    "sum": "a.sum()",
    "transpose": "a.transpose(0, 1)",
    "mm": "a.mm(b)",
    "backward": "leaf.mul(a).sum().backward()",
}


@functools.lru_cache(maxsize=1)
def operands(size: int) -> dict[str, rushlight.Tensor]:
    names = ("a", "b", "leaf")
    return {name: rushlight.rand(size, size, requires_grad=name == "leaf") for name in names}


for request in sys.stdin:
    work, size, calls = request.split()
    timer = timeit.Timer(STATEMENTS[work], globals=dict(operands(int(size))))
    print(timer.timeit(int(calls)), flush=True)
