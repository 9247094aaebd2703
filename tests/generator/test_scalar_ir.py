"""The scalar IR is target-neutral: an interpreter that knows no C computes every kernel from it."""

import math
from math import inf, nan

import numpy as np
import pytest

from codegen import ROOT
from codegen.registry.load import load_registry
from codegen.scalar.ir import Assertion
from codegen.scalar.kernels import get_all_kernels
from generator.running import write_registry
from generator.scalar_interpreter import KernelAssertionError, run_kernel

EXTRA_OPS = """
- op: standardize(Tensor self, int dim, float eps) -> Tensor
  doc: Two dependent passes, with a row value after each.
  rowwise: |
    centered = self - mean(self)
    return centered / sqrt(mean(centered ** 2) + eps)
  dtypes: [floating]
  grad: none

- op: scaled_position(Tensor self, Tensor scale) -> Tensor
  doc: Does not load its first input.
  pointwise: position * scale
  grad: none

- op: signed_zeros(Tensor self) -> Tensor
  doc: Has two constants that compare equal.
  pointwise: copysign(self, 0.0) + 2 * copysign(self, -0.0)
  dtypes: [floating]
  grad: none

- op: checked_identity(Tensor self) -> Tensor
  doc: Has two assertions, one of them in a branch.
  pointwise: |
    assert self != 0, "ValueError: zero"
    if self < 0:
        assert self > -10, "too small"
    return self
  dtypes: [integer]
  grad: none
"""

LN2, LN3 = math.log(2), math.log(3)

# The kernel, the dtype, the arguments in the order of the signature, and the expected result.
CASES = [
    ("add_tensor", "float32", ([1, 2], [10, 20], 0.5), [6, 12]),
    ("add_tensor", "uint8", ([250, 1], [5, 1], 2), [4, 3]),
    ("add_tensor", "bool", ([0, 0, 1, 1], [0, 1, 0, 1], True), [0, 1, 1, 1]),
    ("sub_tensor", "complex64", ([1 + 2j], [3j], 2), [1 - 4j]),
    ("mul_tensor", "complex128", ([1 + 2j], [3 - 1j]), [5 + 5j]),
    ("div_tensor", "float64", ([1, -1, 0], [4, 0, 0]), [0.25, -inf, nan]),
    ("div_tensor", "complex128", ([5 + 5j], [1 + 2j]), [3 - 1j]),
    ("neg", "int8", ([3, -128],), [-3, -128]),
    ("neg", "complex64", ([1 - 2j],), [-1 + 2j]),
    ("sgn", "complex128", ([3 + 4j, 0],), [0.6 + 0.8j, 0]),
    ("floor_divide", "int32", ([7, -7], [2, 2]), [3, -4]),
    ("remainder_tensor", "float64", ([-7, 1e6 + 1], [3, 4]), [2, 1]),
    ("bitwise_not", "int16", ([0, 5],), [-1, -6]),
    ("bitwise_not", "bool", ([0, 1],), [1, 0]),
    ("bitwise_and_tensor", "int64", ([12], [10]), [8]),
    ("bitwise_or_tensor", "int64", ([12], [10]), [14]),
    ("bitwise_xor_tensor", "int64", ([12], [10]), [6]),
    ("bitwise_left_shift_tensor", "int32", ([3], [4]), [48]),
    ("where_self", "complex64", ([1, 0], [1j, 2j], [3, 4]), [1j, 4]),
    ("fmax", "float32", ([nan, 1, 5], [2, nan, 3]), [2, 1, 5]),
    ("relu", "float32", ([-1, 2, nan],), [0, 2, nan]),
    ("sigmoid", "float64", ([0, LN3, -inf],), [0.5, 0.75, 0]),
    ("hardswish", "float64", ([-4, 1.5, 4],), [0, 1.125, 4]),
    ("leaky_relu", "float64", ([-2, 3], 0.25), [-0.5, 3]),
    ("logaddexp", "float64", ([0, -inf, 1000], [0, -inf, 1000]), [LN2, -inf, 1000 + LN2]),
    ("logit", "float64", ([0, 0.75],), [-inf, LN3]),
    ("logit", "float64", ([0, 1], 0.25), [-LN3, LN3]),
    ("sin", "float64", ([0, math.pi / 6],), [0, 0.5]),
    ("sin", "float64", ([0, 1e22],), [0, -0.8522008497671888]),
    ("sigmoid_grad_self", "float64", ([2], [0.75]), [0.375]),
    ("mul_tensor_grad_self", "complex128", ([1j], [2 + 3j]), [3 + 2j]),
    ("sum_dim_intlist", "complex64", ([1, 2j, 3],), 4 + 2j),
    ("prod_dim_int", "int64", ([2, 3, -4],), -24),
    ("mean_dim", "float32", ([1, 2, 6],), 3),
    ("amax", "int8", ([-128, -100],), -100),
    ("amin", "float64", ([inf, inf],), inf),
    ("amin", "bool", ([1, 1],), True),
    ("cumprod", "int64", ([1, 2, 3, 4],), [1, 2, 6, 24]),
    ("cumsum", "float32", ([2**30, 1, -(2**30)],), [2**30, 2**30, 1]),
    ("logcumsumexp", "float64", ([0, 0, 0],), [0, LN2, LN3]),
    ("private_softmax", "float64", ([1000, 1000 + LN3],), [0.25, 0.75]),
    ("standardize", "float64", ([1, 7], 0, 16), [-0.6, 0.6]),
    ("scaled_position", "int64", ([9, 9, 9], [5, 6, 7]), [0, 6, 14]),
    ("signed_zeros", "float32", ([1],), [-1]),
    ("checked_identity", "int64", ([-9, 20],), [-9, 20]),
]


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    extra_path = write_registry(tmp_path_factory.mktemp("registry"), EXTRA_OPS)
    registry = load_registry([ROOT / "ops.yaml", extra_path])
    return {kernel.name: kernel for kernel in get_all_kernels(registry)}


def call_kernel(kernel, dtype, *values):
    names = (argument.local for argument in kernel.arguments)
    return run_kernel(kernel, dtype, dict(zip(names, values, strict=False)))


@pytest.mark.parametrize(("name", "dtype", "arguments", "expected"), CASES)
def test_interpreted_kernel_gives_known_values(kernels, name, dtype, arguments, expected):
    actual = call_kernel(kernels[name], dtype, *arguments)
    tolerance = 1e-6 if dtype in ("float32", "complex64") else 1e-12
    np.testing.assert_allclose(actual, np.array(expected, dtype), rtol=tolerance, strict=True)


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("eq_tensor", [False, True, False]),
        ("ne_tensor", [True, False, True]),
        ("lt_tensor", [True, False, False]),
        ("le_tensor", [True, True, False]),
        ("gt_tensor", [False, False, True]),
        ("ge_tensor", [False, True, True]),
    ],
)
def test_interpreted_comparison_gives_bools(kernels, name, expected, dtype):
    actual = call_kernel(kernels[name], dtype, [1, 2, 3], [2, 2, 2])
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_interpreted_complex_abs_has_real_dtype(kernels):
    actual = call_kernel(kernels["abs"], "complex64", [3 + 4j])
    np.testing.assert_array_equal(actual, np.float32([5]), strict=True)


@pytest.mark.parametrize(
    ("row", "expected"), [([1, 5, 5, 2], (5, 1)), ([1, nan, 9, nan], (nan, 1))]
)
def test_interpreted_max_gives_first_index(kernels, row, expected):
    np.testing.assert_array_equal(call_kernel(kernels["max_dim"], "float32", row), expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0, Assertion("ValueError", "zero")), (-10, Assertion("RuntimeError", "too small"))],
)
def test_interpreted_check_reports_its_assertion(kernels, value, expected):
    with pytest.raises(KernelAssertionError) as error:
        call_kernel(kernels["checked_identity"], "int64", [1, value])
    assert error.value.args == (expected,)


def test_fast_path_exists_only_for_primitives_with_a_slow_path(kernels):
    assert kernels["sin"].bodies["floating"].fast_path is not None
    assert kernels["sin"].bodies["complex"].fast_path is None
    assert kernels["exp"].bodies["floating"].fast_path is None


def test_softmax_caches_exponentials_and_hoists_reciprocal(kernels):
    passes = kernels["private_softmax"].bodies["floating"].passes
    structure = [(each.fold_name, each.caches_operand, len(each.row_values)) for each in passes]
    assert structure == [("amax", False, 0), ("sum", True, 1)]


def test_every_kernel_is_interpretable_and_gives_its_output_dtype(kernels):
    for kernel in kernels.values():
        arguments = {parameter.argument.local: 1 for parameter in kernel.parameters}
        arguments |= {argument.local: [1, 1] for argument in kernel.inputs}
        for dtype in kernel.dtypes:
            result = run_kernel(kernel, dtype.name, arguments)
            values = result[0] if kernel.returns_indices else result
            expected = dtype.resolve_type(kernel.bodies[dtype.category].output_type)
            assert values.dtype == expected.name, (kernel.name, dtype.name)
