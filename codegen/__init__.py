"""Turns ops.yaml into kernels, op bodies, the C ABI and every binding."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
