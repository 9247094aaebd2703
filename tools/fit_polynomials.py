"""Fit the polynomials of the real primitives and write runtime/kernels/maths/polynomials.h.

Each is a weighted minimax fit, found by Remez exchange on a grid. The weight turns an error in the
polynomial into the relative error of the primitive that uses it.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any  # mpmath has no type annotations.

HEADER = Path(__file__).parents[1] / "runtime/kernels/maths/polynomials.h"
GRID_POINTS = 400
EXCHANGES = 8
LONGEST_SINGLE_CHAIN = 7

mp.mp.dps = 60


@dataclass(frozen=True)
class Fit:
    """A polynomial P that minimises the largest |weight(x) * (P(x) - target(x))| on an interval."""

    name: str
    identity: str
    target: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    interval: tuple[float, float]
    terms: dict[str, int]


def odd_fit(name: str, end: float, **terms: int) -> Fit:
    """Fit an odd function whose slope at zero is 1, for |x| <= end."""
    function = getattr(mp, name)
    return Fit(
        name,
        f"{name}(x) = x + x^3 P(x^2)",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        (0, end * end),
        terms,
    )


def exp2_fit(name: str, **terms: int) -> Fit:
    return Fit(
        name,
        "2^x = 1 + x P(x)",
        lambda x: (2**x - 1) / x,
        lambda x: abs(x) / 2**x,
        (-0.5001, 0.5001),
        terms,
    )


def erfc_target(centred: Real) -> Real:
    t = centred + 0.5
    x = 3 * t / (1 - t)
    return (mp.erfc(x) * (1 + 2 * x) * mp.exp(x * x) - 1) / t


def erfc_fit(end: float, **terms: int) -> Fit:
    return Fit(
        "erfc",
        "erfc(x) = exp(-x^2) (1 + t P(t - 1/2)) / (1 + 2x), with t = x / (x + 3)",
        erfc_target,
        lambda centred: centred + 0.5,
        (-0.5, end / (end + 3) - 0.5),
        terms,
    )


def erf_large_fit(end: float, **terms: int) -> Fit:
    return Fit(
        "erf_large",
        "erf(1 + x) = 1 - 2^P(x)",
        lambda x: mp.log(mp.erfc(1 + x), 2),
        lambda x: mp.ln2 * mp.erfc(1 + x) / mp.erf(1 + x),
        (0, end - 1),
        terms,
    )


def atanh_ratio(z: Real) -> Real:
    return mp.atanh(mp.sqrt(z)) / mp.sqrt(z)


FITS = [
    Fit(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / abs(mp.expm1(x)),
        (-0.3467, 0.3467),
        {"f32": 5, "f64": 10},
    ),
    exp2_fit("exp2", f32=6, f64=11),
    exp2_fit("exp2_rough", f32=5),
    Fit(
        "log",
        "log(1 + x) = x + x^2 P(x)",
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / abs(mp.log1p(x)),
        (-0.2929, 0.4143),
        {"f32": 8},
    ),
    Fit(
        "log",
        "2 atanh(x) = 2x + x^3 P(x^2)",
        lambda z: 2 * (atanh_ratio(z) - 1) / z,
        lambda z: z / 2,
        (0, 0.02944),
        {"f64": 7},
    ),
    Fit(
        "pow_log2",
        "2 atanh(x) / log(2) = (2x + 2/3 x^3) / log(2) + x^5 P(x^2)",
        lambda z: 2 * (atanh_ratio(z) - 1 - z / 3) / z**2 / mp.ln2,
        lambda z: z**2 * mp.ln2 / 2,
        (0, 0.02944),
        {"f32": 3, "f64": 7},
    ),
    Fit(
        "pow_exp2",
        "2^x = 1 + x log(2) + x^2 P(x)",
        lambda x: (2**x - 1 - x * mp.ln2) / x**2,
        lambda x: x**2 / 2**x,
        (-0.5001, 0.5001),
        {"f32": 5, "f64": 10},
    ),
    odd_fit("tan", 0.795, f32=6, f64=15),
    odd_fit("sin", 0.795, f32=3, f64=6),
    Fit(
        "cos",
        "cos(x) = 1 + x^2 P(x^2)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        (0, 0.795**2),
        {"f32": 4, "f64": 7},
    ),
    odd_fit("asin", 0.5, f32=5, f64=12),
    odd_fit("atan", 1, f32=8, f64=20),
    odd_fit("sinh", 1, f32=4, f64=7),
    odd_fit("tanh", 0.625, f32=5, f64=11),
    Fit(
        "erf_small",
        "erf(x) = x + x P(x^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        (0, 1),
        {"f32": 6, "f64": 12},
    ),
    erf_large_fit(4, f32=6),
    erf_large_fit(6, f64=18),
    erfc_fit(10.1, f32=9),
    erfc_fit(27.3, f64=23),
]


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """The positions of `count` largest errors whose signs alternate."""
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(fit: Fit, terms: int) -> tuple[list[Real], Real]:
    """The coefficients, constant term first, and their largest weighted error."""
    low, high = fit.interval
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    grid = [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    targets = [fit.target(x) for x in grid]
    weights = [fit.weight(x) for x in grid]
    nodes = [round((GRID_POINTS - 1) * (i + 0.3) / (terms + 0.7)) for i in range(terms + 1)]
    for _ in range(EXCHANGES):
        rows = [
            [grid[node] ** power for power in range(terms)] + [(-1) ** i / weights[node]]
            for i, node in enumerate(nodes)
        ]
        coefficients = list(mp.lu_solve(rows, [targets[node] for node in nodes]))[:terms]
        errors = [
            weight * (mp.polyval(coefficients[::-1], x) - target)
            for x, target, weight in zip(grid, targets, weights, strict=True)
        ]
        nodes = alternating_peaks(errors, terms + 1)
    return coefficients, max(map(abs, errors))


def literal(value: Real, suffix: str) -> str:
    if suffix == "f64":
        return repr(float(value))
    (rounded,) = struct.unpack("f", struct.pack("f", float(value)))
    return f"{rounded:.9}f"


def horner(name: str, variable: str, coefficients: list[str], suffix: str) -> list[str]:
    c_type = "float" if suffix == "f32" else "double"
    return [f"{c_type} {name} = {coefficients[-1]};"] + [
        f"{name} = rush_fma_{suffix}({name}, {variable}, {coefficient});"
        for coefficient in reversed(coefficients[:-1])
    ]


def c_function(fit: Fit, suffix: str) -> str:
    values, error = remez(fit, fit.terms[suffix])
    coefficients = [literal(value, suffix) for value in values]
    c_type, fma = "float" if suffix == "f32" else "double", f"rush_fma_{suffix}"
    if len(coefficients) <= LONGEST_SINGLE_CHAIN:
        body = [*horner("sum", "x", coefficients, suffix), "return sum;"]
    else:
        # Two chains halve the latency. The largest term is still added last, for accuracy.
        body = [
            f"{c_type} square = x * x;",
            *horner("odd", "square", coefficients[1::2], suffix),
            *horner("even", "square", coefficients[2::2], suffix),
            f"return {fma}({fma}(even, x, odd), x, {coefficients[0]});",
        ]
    return (
        f"// {fit.identity}, to {float(error):.1e}.\n"
        f"RUSH_INLINE {c_type} rush_{fit.name}_polynomial_{suffix}({c_type} x) {{\n"
        + "".join(f"  {line}\n" for line in body)
        + "}\n"
    )


def main() -> None:
    banner = (
        "// Generated by tools/fit_polynomials.py. Do not edit.\n"
        "// Each function is the P of its comment, which also gives the fit's relative error.\n"
    )
    functions = [c_function(fit, suffix) for fit in FITS for suffix in fit.terms]
    HEADER.write_text("\n".join([banner, *functions]))


if __name__ == "__main__":
    main()
