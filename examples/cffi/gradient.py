"""The gradient of sum(x * tanh(x)), through the C ABI with no compiler.

Usage: python gradient.py build/generated/include/rushlight.h build/lib/librushlight.so
"""

import re
import sys
from pathlib import Path
from typing import Any

from cffi import FFI


def load(header: Path, library: Path) -> tuple[FFI, Any]:
    # cffi has no preprocessor, and the declarations need none.
    for_the_compiler = r"^#ifdef __cplusplus\n.*\n|^#.*|RUSH_API"
    ffi = FFI()
    ffi.cdef(re.sub(for_the_compiler, "", header.read_text("utf-8"), flags=re.MULTILINE))
    return ffi, ffi.dlopen(str(library))


def main() -> None:
    ffi, lib = load(Path(sys.argv[1]), Path(sys.argv[2]))

    def check(error: Any) -> None:
        if error:
            message = ffi.string(lib.rush_error_message(error))
            lib.rush_error_release(error)
            raise RuntimeError(message)

    def tensor_from(function: Any, *arguments: Any) -> Any:
        result = ffi.new("rush_tensor**")
        check(function(*arguments, result))
        return ffi.gc(result[0], lib.rush_tensor_release)

    values, sizes = ffi.new("float[]", [-1.0, 0.5, 2.0]), ffi.new("int64_t[]", [3])
    byte_count, defaults, none = ffi.sizeof(values), ffi.NULL, (ffi.NULL, 0)

    x = tensor_from(lib.rush_tensor_from_data, values, byte_count, lib.RUSH_FLOAT32, (sizes, 1))
    check(lib.rush_tensor_set_requires_grad(x, True))
    product = tensor_from(lib.rush_mul_tensor, defaults, x, tensor_from(lib.rush_tanh, defaults, x))
    total = tensor_from(lib.rush_sum, defaults, product, lib.RUSH_DTYPE_NONE)
    outputs = ffi.new("rush_tensor*[]", [total])
    check(lib.rush_backward(defaults, (outputs, 1), none, none, (False, False, False)))

    grad = tensor_from(lib.rush_tensor_get_grad, x)
    check(lib.rush_tensor_copy_to(grad, lib.RUSH_FLOAT32, values, byte_count))
    print(*values)


if __name__ == "__main__":
    main()
