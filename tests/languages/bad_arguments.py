"""Calls the whole ABI with bad arguments. It runs as a program, since a fault would be a crash.

It prints each call before making it, so the last line names the one at fault.
"""

import sys

from languages.abi import NULL, ffi, functions, ints, lib, tensor, tensors

EXTREMES = (-(2**63), 2**63 - 1, -7)
# With nulls, these have all that they need.
SUCCEED_WITH_NULLS = {"rush_backward", "rush_grad"}


def zero(c_type):
    return ffi.new(ffi.getctype(c_type, "*"))[0]


def returns_error(function):
    return ffi.typeof(function).result is ffi.typeof("rush_error*")


def call(name, arguments):
    print(name, arguments, flush=True)
    result = functions()[name](*arguments)
    if returns_error(functions()[name]):
        lib.rush_error_release(result)
    return result


def nulls():
    for name, function in functions().items():
        types = ffi.typeof(function).args
        error = call(name, [zero(c_type) for c_type in types])
        has_pointers = any(c_type.kind == "pointer" for c_type in types)
        if returns_error(function) and has_pointers and name not in SUCCEED_WITH_NULLS:
            assert error != NULL, f"{name} accepted nulls"


def plausible(c_type):
    usual = {
        "rush_tensor *": lambda: tensor([1, 2, 3, 4], 2, 2),
        "rush_tensors": lambda: tensors(tensor([1, 2, 3, 4], 2, 2)),
        "rush_ints": lambda: ints(1),
        "rush_scalar": lambda: lib.rush_scalar_int(1),
        "rush_device": lambda: (lib.RUSH_DEVICE_NONE, -1),
        "int8_t": lambda: -1,
        "char *": lambda: b"none",
        "rush_context *": lambda: NULL,
        "rush_generator *": lambda: NULL,
    }
    if c_type.cname in usual:
        return usual[c_type.cname]()
    return ffi.new(c_type) if c_type.kind == "pointer" else zero(c_type)


def bad_values(c_type):
    """Values of the type, each with whether every op must refuse it."""
    values = {
        "int64_t": [(value, False) for value in EXTREMES],
        "rush_optional_int": [((True, value), False) for value in EXTREMES],
        "rush_ints": [
            *((ints(v, v), False) for v in EXTREMES),
            ((NULL, 2), True),
            ((NULL, -5), True),
        ],
        "rush_tensors": [(tensors(NULL), False), ((NULL, 2), True), ((NULL, -5), True)],
        "rush_scalar": [((99, 0, 0, 0), True)],
        "rush_device": [((99, 0), True)],
        "int8_t": [(99, True), (-99, True)],
        "rush_tensor *": [(NULL, False)],
        "char *": [(NULL, False)],
    }
    is_result = c_type.kind == "pointer" and c_type.cname not in (
        "rush_context *",
        "rush_generator *",
    )
    return values.get(c_type.cname, [(NULL, True)] * is_result)


def one_at_a_time(op_names):
    for name in op_names:
        types = ffi.typeof(functions()[name]).args
        for position, c_type in enumerate(types):
            for value, must_fail in bad_values(c_type):
                arguments = [value if i == position else plausible(t) for i, t in enumerate(types)]
                error = call(name, arguments)
                assert error != NULL or not must_fail, f"{name} accepted argument {position}"


if __name__ == "__main__":
    one_at_a_time(sys.argv[1:]) if sys.argv[1:] else nulls()
