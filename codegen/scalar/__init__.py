"""Compiles element expressions to a target-neutral IR. `ir.py` is what a renderer reads."""
