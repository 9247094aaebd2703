"""The C ABI through cffi, with a few conveniences for tests."""

import runpy
from functools import cache

from languages.toolchains import MAIN, ROOT

ffi, lib = runpy.run_path(ROOT / "examples/cffi/gradient.py")["load"](MAIN.header, MAIN.library)
NULL = ffi.NULL
NO_TENSORS = (NULL, 0)
_arrays = []  # A struct that is passed as a tuple does not keep its array alive.


class Failure(Exception):
    def __init__(self, error):
        self.kind = lib.rush_error_get_kind(error)
        self.user_data = lib.rush_error_user_data(error)
        super().__init__(ffi.string(lib.rush_error_message(error)).decode())
        lib.rush_error_release(error)


def check(error):
    if error:
        raise Failure(error)


def result_of(function, *arguments):
    """Calls a function whose last argument receives its result."""
    result = ffi.new(ffi.typeof(function).args[-1])
    check(function(*arguments, result))
    _arrays.append(result)
    return result[0]


def listed(item_type, items):
    _arrays.append(ffi.new(f"{item_type}[]", list(items)))
    return _arrays[-1], len(items)


def ints(*values):
    return listed("int64_t", values)


def tensors(*handles):
    return listed("rush_tensor*", handles)


def tensor(values, *sizes, requires_grad=False):
    data, shape = ffi.new("float[]", values), ints(*sizes or [len(values)])
    made = result_of(lib.rush_tensor_from_data, data, ffi.sizeof(data), lib.RUSH_FLOAT32, shape)
    check(lib.rush_tensor_set_requires_grad(made, requires_grad))
    return made


def elements(handle):
    data = ffi.new("double[]", result_of(lib.rush_tensor_get_info, handle).numel)
    check(lib.rush_tensor_copy_to(handle, lib.RUSH_FLOAT64, data, ffi.sizeof(data)))
    return list(data)


def backward(output, context=NULL):
    total = result_of(lib.rush_sum, NULL, output, lib.RUSH_DTYPE_NONE)
    error = lib.rush_backward(context, tensors(total), NO_TENSORS, NO_TENSORS, (False,) * 3)
    lib.rush_tensor_release(total)
    check(error)


@cache
def functions():
    names = (name for name in dir(lib) if name.startswith("rush_"))
    return {name: getattr(lib, name) for name in names}
