"""The math functions that every target implements."""

from dataclasses import dataclass

import yaml

from codegen import ROOT


@dataclass(frozen=True)
class Primitive:
    args: int
    types: list[str]
    result: str = "same"
    slow_path: bool = False
    cost: int = 1


PRIMITIVES = {
    name: Primitive(**fields)
    for name, fields in yaml.safe_load(
        (ROOT / "runtime/kernels/primitives.yaml").read_text()
    ).items()
}
