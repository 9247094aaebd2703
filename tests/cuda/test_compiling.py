"""The generated kernels under the real NVRTC. RUSHLIGHT_CONFORMANCE=full compiles every one."""

import os
import re
import zlib

import pytest

from codegen.emit.c_types import get_c_type
from codegen.emit.cuda import render_sources
from codegen.scalar.kernels import get_all_kernels
from cuda.compiling import ARCHITECTURES, compiled
from registry.samples import REGISTRY

IS_FULL = os.environ.get("RUSHLIGHT_CONFORMANCE") == "full"
KERNELS = {kernel.name: kernel for kernel in get_all_kernels(REGISTRY)}
SOURCES = render_sources(REGISTRY)
FLOAT32, BFLOAT16 = 6, 15
# As in runtime/cuda/kernels/job.h.
FLAT, HELD, PACKED = 1 << 4, 1 << 7, 16


def build(name, compute, architecture, *, stored=None, width=1, items=2, flags=0):
    """With every operand of one dtype."""
    form = (compute if stored is None else stored) | PACKED * (width > 1)
    plan = flags | width.bit_length() - 1 | items.bit_length() - 1 << 2
    variant = plan | sum(form << 16 + 6 * operand for operand in range(8))
    options = ["--std=c++17", "-default-device", "--fmad=false", f"-DRUSH_VARIANT={variant}ull"]
    return compiled(SOURCES[name], [*options, f"-DRUSH_ONLY={compute}"], architecture)


@pytest.mark.parametrize("name", [n for n in KERNELS if IS_FULL or zlib.crc32(n.encode()) % 4 == 0])
def test_it_compiles(name):
    choices = [
        (get_c_type(dtype), architecture)
        for dtype in KERNELS[name].dtypes
        for architecture in ARCHITECTURES
    ]
    turn = zlib.crc32(name.encode()) // 4 % len(choices)
    for c_type, architecture in choices if IS_FULL else [choices[turn]]:
        ptx, _ = build(name, c_type.abi_code, architecture)
        assert f".entry run_{name}_{c_type.suffix}(" in ptx


@pytest.mark.parametrize(("stored", "width"), [(FLOAT32, 4), (BFLOAT16, 8)])
@pytest.mark.parametrize(
    ("name", "inputs", "flags"), [("add_tensor", 2, 0), ("private_softmax", 1, HELD)]
)
def test_dense_operands_move_once_in_16_bytes_and_stay_in_registers(
    name, inputs, flags, stored, width
):
    ptx, log = build(
        name, FLOAT32, "sm_90", stored=stored, width=width, items=8, flags=FLAT | flags
    )
    moves = re.findall(r"\b(?:ld|st)\.global\S+", ptx)
    assert all(re.search(r"v2\.[ub]64|v4\.[ubf]32", move) for move in moves), moves
    assert len(moves) == (1 + inputs) * 8 // width
    assert " 0 bytes stack frame" in log
