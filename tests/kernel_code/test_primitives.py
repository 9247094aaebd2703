"""The element primitives: error bounds against wider arithmetic, and edge cases against PyTorch."""

import itertools
import re
from ctypes import c_int64, c_void_p
from functools import cache, partial

import mpmath
import numpy as np
import pytest
import torch
import yaml

from kernel_code.instruction_sets import RUNNABLE, RUNTIME, build_libraries

PRIMITIVES = yaml.safe_load((RUNTIME / "kernels/primitives.yaml").read_text())
ACCURACY = (RUNTIME.parent / "docs/accuracy.md").read_text()
ULP_BOUNDS = {
    (name, suffix): float(bound)
    for name, *bounds in re.findall(r"^\| `(\w+)` \| ([\d.]+) \| ([\d.]+) \|$", ACCURACY, re.M)
    for suffix, bound in zip(["f32", "f64"], bounds, strict=True)
}

SUFFIXES = {
    "bool": ["b8"],
    "integer": ["u8", "i8", "i16", "i32", "i64"],
    "floating": ["f32", "f64"],
    "complex": ["c64", "c128"],
}
DTYPES = {
    "b8": np.bool_,
    "u8": np.uint8,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f32": np.float32,
    "f64": np.float64,
    "c64": np.complex64,
    "c128": np.complex128,
}
SAMPLES = 20_000
DIVISIONS = ("floor_div", "trunc_div", "remainder", "fmod")

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def instances(*kinds):
    return [
        (name, suffix)
        for name, entry in PRIMITIVES.items()
        for kind in entry["types"]
        if kind in kinds
        for suffix in SUFFIXES[kind]
    ]


def result_suffix(name, suffix):
    return {
        "same": suffix,
        "bool": "b8",
        "real": {"c64": "f32", "c128": "f64"}.get(suffix, suffix),
        "complex": {"f32": "c64", "f64": "c128"}.get(suffix),
    }[PRIMITIVES[name].get("result", "same")]


def loop(function, arity, suffix, result):
    arguments = ", ".join(f"{operand}[i]" for operand in "abc"[:arity])
    operands = ", ".join(f"const {suffix}* {operand}" for operand in "abc"[:arity])
    return (
        f"void {function}_{suffix}(int64_t count, {result}* out, {operands}) {{ RUSH_INDEPENDENT "
        f"for (int64_t i = 0; i < count; i++) out[i] = rush_{function}_{suffix}({arguments}); }}"
    )


def harness_source():
    lines = ['#include "kernels/isa.h"', '#include "kernels/primitives.h"']
    lines += [f"typedef __typeof__(((rush_param*)0)->{suffix}) {suffix};" for suffix in DTYPES]
    for name, suffix in instances(*SUFFIXES):
        arity = PRIMITIVES[name]["args"]
        lines.append(loop(name, arity, suffix, result_suffix(name, suffix)))
        if has_slow_path(name, suffix):
            lines.append(loop(f"{name}_rare", arity, suffix, suffix))
            lines.append(loop(f"{name}_is_rare", arity, suffix, "b8"))
    return "\n".join(lines) + "\n"


def has_slow_path(name, suffix):
    return PRIMITIVES[name].get("slow_path") and suffix in SUFFIXES["floating"]


def run_loop(library, symbol, result, operands):
    out = np.empty(len(operands[0]), DTYPES[result])
    library[symbol](c_int64(len(out)), *(c_void_p(array.ctypes.data) for array in (out, *operands)))
    return out


def run_primitive(library, name, suffix, operands):
    operands = [np.ascontiguousarray(operand, DTYPES[suffix]) for operand in operands]
    result = run_loop(library, f"{name}_{suffix}", result_suffix(name, suffix), operands)
    if not has_slow_path(name, suffix):
        return result
    rare = run_loop(library, f"{name}_is_rare_{suffix}", "b8", operands)
    careful = run_loop(library, f"{name}_rare_{suffix}", suffix, operands)
    # A result must not depend on which of the two loops its block takes.
    np.testing.assert_array_equal(result[~rare], careful[~rare])
    return np.where(rare, careful, result)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("primitives")
    (folder / "harness.c").write_text(harness_source())
    return build_libraries(folder / "harness.c", folder)


@pytest.fixture(params=RUNNABLE)
def run(request, libraries):
    return partial(run_primitive, libraries[request.param])


@pytest.fixture(scope="module")
def run_cuda_formulas(tmp_path_factory):
    """The CUDA side of the header, built for this processor with libm as CUDA's functions."""
    folder = tmp_path_factory.mktemp("cuda_formulas")
    prelude = (
        "#include <math.h>\n#include <stdbool.h>\n"
        "#define __CUDACC_RTC__\n#define __device__\n#define __forceinline__ inline\n"
    )
    (folder / "harness.c").write_text(prelude + harness_source())
    built = build_libraries(folder / "harness.c", folder, ["baseline"])
    return partial(run_primitive, built["baseline"])


def edge_values(dtype):
    info = np.finfo(dtype)
    ordinary = [0, 0.5, 1, 1 - info.epsneg, 1 + info.eps, 1.5, 2, 2.5, 3, 100, 1000]
    whole = [1 / info.eps - 0.5, 1 / info.eps + 1, 2 / info.eps + 2]
    values = np.array([*ordinary, *whole, info.smallest_subnormal, info.tiny, info.max, np.inf])
    return np.concatenate([values, -values, [np.nan]]).astype(dtype)


def spread(rng, dtype, count):
    """Values of every size, and more of the sizes at which functions change most."""
    parts = [np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)]
    parts += [rng.uniform(-end, end, count) for end in (0.3, 1, 2, 6, 30, 160, 1100)]
    parts.append(rng.choice([-1, 1], count) * 2 ** rng.uniform(-30, 30, count))
    parts.append(1 + rng.choice([-1, 1], count) * 2 ** rng.uniform(-30, 0, count))
    return np.concatenate(parts).astype(dtype)


def all_combinations(values, arity):
    return [axis.ravel() for axis in np.meshgrid(*[values] * arity)]


def real_operands(name, dtype, count):
    rng = np.random.default_rng(0)
    arity = PRIMITIVES[name]["args"]
    groups = [all_combinations(edge_values(dtype), arity)]
    groups.append([spread(rng, dtype, count) for _ in range(arity)])
    if arity == 2:
        groups.append([rng.permutation(operand) for operand in groups[-1]])
    if name == "pow":
        base = np.abs(spread(rng, dtype, count))
        reach = np.log(np.finfo(dtype).max) * rng.uniform(-1.1, 1.1, len(base))
        groups += [[base, reach / np.log(base)], [-base, np.round(reach / np.log(base))]]
    if name in ("sin", "cos", "tan"):
        # Every multiple of pi/2 that the fast path meets: there the reduction cancels most.
        groups.append([np.arange(700_000) * np.arccos(np.longdouble(0))])
    if name in DIVISIONS:
        divisor = spread(rng, dtype, count)
        groups.append([divisor * np.round(2 ** rng.uniform(0, 56, len(divisor))), divisor])
    return [np.concatenate(parts).astype(dtype) for parts in zip(*groups, strict=True)]


def wide_result(name, operands):
    if operands[0].dtype == np.float32:
        return pytorch_result(name, [operand.astype(np.float64) for operand in operands])
    if name in ("erf", "erfc"):
        function = getattr(mpmath, name)
        with mpmath.workdps(25):
            texts = [str(function(x)) for x in operands[0].clip(-30, 30).tolist()]
        return np.array(texts).astype(np.longdouble)
    return getattr(np, name)(*(operand.astype(np.longdouble) for operand in operands))


@cache
def accuracy_case(name, suffix):
    needs_mpmath = suffix == "f64" and name in ("erf", "erfc")
    operands = real_operands(name, DTYPES[suffix], SAMPLES // 30 if needs_mpmath else SAMPLES)
    return operands, wide_result(name, operands)


def ulp_errors(actual, exact):
    info = np.finfo(actual.dtype)
    exponent = np.frexp(np.clip(np.abs(exact), info.tiny, info.max))[1]
    errors = np.abs(np.ldexp(actual - exact, info.nmant + 1 - exponent))
    agree = (actual == exact.astype(actual.dtype)) | (np.isnan(actual) & np.isnan(exact))
    return np.where(np.isfinite(errors), errors, np.where(agree, 0, np.inf))


def pytorch_result(name, operands):
    function = {
        "floor_div": torch.floor_divide,
        "trunc_div": partial(torch.div, rounding_mode="trunc"),
        "shift_left": torch.bitwise_left_shift,
        "shift_right": torch.bitwise_right_shift,
        "imag": lambda x: x.imag if x.is_complex() else torch.zeros_like(x),
    }.get(name) or getattr(torch, name)
    # Strided operands take PyTorch's scalar loops. Its vector loops differ at some edges.
    tensors = [torch.from_numpy(np.repeat(operand, 2))[::2] for operand in operands]
    return function(*tensors).resolve_conj().numpy()


def assert_all(passed, operands, *results):
    failed = np.flatnonzero(~passed)[:5]
    assert not len(failed), [[array[i] for array in (*operands, *results)] for i in failed]


def identical(actual, expected):
    same = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    return same | (np.isnan(actual) & np.isnan(expected))


@pytest.mark.parametrize(("name", "suffix"), ULP_BOUNDS)
def test_error_is_within_the_documented_bound(run, name, suffix):
    operands, exact = accuracy_case(name, suffix)
    errors = ulp_errors(run(name, suffix, operands), exact)
    assert errors.max() <= ULP_BOUNDS[name, suffix], [x[errors.argmax()] for x in operands]


@pytest.mark.parametrize(("name", "suffix"), ULP_BOUNDS)
def test_zeros_infinities_and_nan_match_pytorch(run, name, suffix):
    operands = all_combinations(edge_values(DTYPES[suffix]), PRIMITIVES[name]["args"])
    actual, expected = run(name, suffix, operands), pytorch_result(name, operands)
    ordinary = np.isfinite(actual) & np.isfinite(expected) & (actual != 0) & (expected != 0)
    if name in ("atanh", "log1p"):
        # PyTorch rounds the smallest subnormal's result to zero. It should be that subnormal.
        ordinary |= (actual == operands[0]) & (actual != 0)
    assert_all(ordinary | identical(actual, expected), operands, actual, expected)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [key for key in instances("floating") if key not in ULP_BOUNDS and key[0] != "fma"],
)
def test_exact_floating_primitive_matches_pytorch(run, name, suffix):
    operands = real_operands(name, DTYPES[suffix], SAMPLES // 10)
    actual, expected = run(name, suffix, operands), pytorch_result(name, operands)
    if name == "complex":
        passed = identical(actual.real, expected.real) & identical(actual.imag, expected.imag)
    else:
        passed = identical(actual, expected)
    if name in ("maximum", "minimum"):
        # Between 0.0 and -0.0, PyTorch's choice depends on the position in the tensor.
        passed |= actual == expected
    assert_all(passed, operands, actual, expected)


@pytest.mark.parametrize("suffix", SUFFIXES["floating"])
def test_round_answers_are_exact(run, suffix):
    info = np.finfo(DTYPES[suffix])
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    decades = np.arange(11)
    powers = [(x, y, x**y) for x in range(-300, 300) for y in range(54)]
    bases, whole, results = zip(*(p for p in powers if abs(p[2]) < 2 / info.eps), strict=True)
    for name, operands, expected in [
        *((name, [[0]], [1]) for name in ("exp", "cos", "cosh", "erfc")),
        ("exp2", [exponents], 2.0**exponents),
        ("log2", [2.0**exponents], exponents),
        ("log10", [10.0**decades], decades),
        ("pow", [np.full(len(exponents), 2), exponents], 2.0**exponents),
        ("pow", [bases, whole], results),
        ("pow", [np.arange(3000) ** 2, np.full(3000, 0.5)], np.arange(3000)),
        ("hypot", [[3, 5, 8], [4, 12, 15]], [5, 13, 17]),
    ]:
        np.testing.assert_array_equal(run(name, suffix, operands), expected, name)


@pytest.mark.parametrize("suffix", SUFFIXES["floating"])
@pytest.mark.parametrize("name", ["sin", "cos", "tanh", "erf"])
def test_result_is_never_beyond_one(run, name, suffix):
    assert not (np.abs(run(name, suffix, accuracy_case(name, suffix)[0])) > 1).any()


@pytest.mark.parametrize("suffix", SUFFIXES["floating"])
def test_fma_multiplies_and_adds(run, suffix):
    a, b, c = np.random.default_rng(0).integers(-1000, 1000, (3, 1001))
    np.testing.assert_array_equal(run("fma", suffix, [a, b, c]), a * b + c)


@pytest.mark.parametrize("isa", RUNNABLE)
@pytest.mark.parametrize(
    ("name", "suffix"), [key for key in instances("floating") if has_slow_path(*key)]
)
def test_everyday_values_are_not_rare(libraries, isa, name, suffix):
    values = np.array([0, -0.0, 0.5, -3, 1e4, np.inf, -np.inf, np.nan], DTYPES[suffix])
    operands = all_combinations(values, PRIMITIVES[name]["args"])
    assert not run_loop(libraries[isa], f"{name}_is_rare_{suffix}", "b8", operands).any()


def integer_operands(dtype, arity):
    if dtype == np.bool_:
        return all_combinations(np.tile([False, True], 9), arity)
    info, rng = np.iinfo(dtype), np.random.default_rng(0)
    if info.bits == 8:
        return all_combinations(np.arange(256).astype(dtype), arity)
    sized = rng.integers(info.min, info.max, 200) >> rng.integers(0, info.bits, 200)
    values = [*range(-3, 67), info.min, info.min + 1, info.max - 1, info.max, *sized]
    return all_combinations(np.array(values, dtype), arity)


@pytest.mark.parametrize(("name", "suffix"), instances("bool", "integer"))
def test_integer_primitive_matches_pytorch(run, name, suffix):
    operands = integer_operands(DTYPES[suffix], PRIMITIVES[name]["args"])
    if name in DIVISIONS:
        # PyTorch refuses a zero divisor, and can trap on -1.
        a, b = operands
        expected = pytorch_result(name, [a, np.where((b == 0) | (b == -1), 1, b)])
        expected = np.where(b == 0, 0, np.where(b == -1, -expected, expected))
    elif (name, suffix) == ("abs", "b8"):
        expected = operands[0]
    else:
        expected = pytorch_result(name, operands)
    actual = run(name, suffix, operands)
    assert_all(actual == expected, operands, actual, expected)


def complex_values(dtype, real, imaginary):
    return np.stack([real, imaginary], 1).astype(np.finfo(dtype).dtype).view(dtype).ravel()


@pytest.mark.parametrize(("name", "suffix"), instances("complex"))
def test_complex_primitive_is_close_to_pytorch(run, name, suffix):
    dtype, rng = DTYPES[suffix], np.random.default_rng(0)
    operands = [
        complex_values(dtype, *rng.uniform(-3, 3, (2, 2001)) * rng.choice([1e-9, 1e-3, 1], 2001))
        for _ in range(PRIMITIVES[name]["args"])
    ]
    expected = pytorch_result(name, [operand.astype(np.complex128) for operand in operands])
    # A complex power multiplies the error of a logarithm, which reaches 20 here, by the exponent.
    tolerance = np.finfo(dtype).eps * (100 if name == "pow" else 6)
    np.testing.assert_allclose(run(name, suffix, operands), expected, rtol=tolerance)


@pytest.mark.parametrize(
    ("name", "suffix"),
    # PyTorch adds a + 1 * b, whose complex product turns an infinite b into NaN.
    [key for key in instances("complex") if key[0] not in ("add", "sub")],
)
def test_complex_edges_match_pytorch(run, name, suffix):
    dtype = DTYPES[suffix]
    parts = np.array([0, -0.0, 1, -1, -2, 0.25, np.inf, -np.inf, np.nan])
    values = complex_values(dtype, *all_combinations(parts, 2))
    operands = all_combinations(values, PRIMITIVES[name]["args"])
    actual, expected = run(name, suffix, operands), pytorch_result(name, operands)
    close = partial(np.isclose, rtol=1e-5, atol=1e-5, equal_nan=True)
    passed = close(actual.real, expected.real) & close(actual.imag, expected.imag)
    assert_all(passed, operands, actual, expected)


@pytest.mark.parametrize(("name", "suffix"), instances("complex"))
def test_cuda_complex_formula_is_close_to_pytorch(run_cuda_formulas, name, suffix):
    test_complex_primitive_is_close_to_pytorch(run_cuda_formulas, name, suffix)


@pytest.mark.parametrize(
    ("name", "suffix"), [key for key in instances("complex") if PRIMITIVES[key[0]]["args"] == 1]
)
def test_cuda_complex_formula_agrees_on_cuts_and_extremes(
    libraries, run_cuda_formulas, name, suffix
):
    parts = np.array([0, 1e-30, 0.25, 1, 2, 30, 1e12, 1e30])
    operands = [complex_values(DTYPES[suffix], *all_combinations(np.append(parts, -parts), 2))]
    actual = run_cuda_formulas(name, suffix, operands)
    expected = run_primitive(libraries["baseline"], name, suffix, operands)
    close = np.isclose(actual, expected, rtol=1e-5, atol=1e-35)
    overflows = ~np.isfinite(actual) & ~np.isfinite(expected)
    assert_all(close | overflows, operands, actual, expected)


@pytest.mark.parametrize("suffix", SUFFIXES["complex"])
def test_complex_division_survives_extreme_sizes(run, suffix):
    info = np.finfo(DTYPES[suffix])
    sizes = np.array([info.tiny, info.max / 16])
    for a, b in itertools.product([3 + 4j, -1j], [1 - 2j, 4 + 1j]):
        actual = run("div", suffix, [a * sizes, b * sizes])
        np.testing.assert_allclose(actual, a / b, rtol=4 * info.eps)
