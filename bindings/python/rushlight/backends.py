"""What scripts ask of, and set on, PyTorch's back ends. Rushlight uses neither cuDNN nor Metal."""

import warnings
from types import SimpleNamespace

from rushlight.cuda import is_available as _has_card

# These only permit shortcuts, which Rushlight never takes.
cuda = SimpleNamespace(matmul=SimpleNamespace(allow_tf32=False))
cudnn = SimpleNamespace(
    is_available=lambda: False, allow_tf32=False, benchmark=False, deterministic=False
)
mps = SimpleNamespace(is_available=lambda: False, is_built=lambda: False)

_is_determinism_wanted = False
_matmul_precision = "highest"


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Every op on the CPU is deterministic. On a card, writes through repeated indices are not."""
    global _is_determinism_wanted
    if mode and _has_card():
        warnings.warn(
            "on a card, writes through repeated indices have no fixed order", stacklevel=2
        )
    _is_determinism_wanted = mode


def are_deterministic_algorithms_enabled() -> bool:
    """What `use_deterministic_algorithms` was last given."""
    return _is_determinism_wanted


def set_float32_matmul_precision(precision: str) -> None:
    """Permits less precise products. Rushlight's always keep all of float32."""
    global _matmul_precision
    if precision not in ("highest", "high", "medium"):
        raise ValueError(
            f"set_float32_matmul_precision: {precision!r} is not 'highest', 'high' or 'medium'"
        )
    _matmul_precision = precision


def get_float32_matmul_precision() -> str:
    """What `set_float32_matmul_precision` was last given."""
    return _matmul_precision
