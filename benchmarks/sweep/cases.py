"""What is timed: statements for every public op, on operands that a seed draws."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy
import yaml

import rushlight
from codegen import ROOT
from codegen.registry.load import load_registry
from codegen.registry.model import Family, Op
from codegen.registry.signature import Kind

# The least and the greatest side of an operand.
SIZES = {"tiny": (3, 8), "cache": (100, 400), "memory": (2000, 3200)}
LAYOUTS = ("contiguous", "transposed", "sliced", "broadcast")
DTYPES = ("float32", "float64", "int64", "bfloat16")
# These do much more than read each element, so their largest operands have shorter sides.
_DIVISORS = {"matmul": 3, "sorting": 3, "layers": 4, "linalg": 6, "surroundings": 4}
_FAMILIES = {
    "Comparison and logic": "comparison",
    "Reductions": "reduction",
    "Norms": "reduction",
    "Row-wise functions": "normalisation",
    "Normalisation": "normalisation",
    "Views": "view",
    "Copies and conversions": "copy",
    "Creation": "factory",
    "Losses": "losses",
}


@dataclass(frozen=True)
class Work:
    family: str
    statement: str
    numpy: str = ""  # Also JAX's.

    @property
    def writes(self) -> bool:
        return "_(" in self.statement or " = " in self.statement

    @property
    def names(self) -> set[str]:
        return set(re.findall(r"(?<![\w.'])[a-zA-Z]\w*", f"{self.statement} {self.numpy}"))


@dataclass(frozen=True)
class Case:
    work: Work
    size: str
    shape: tuple[int, int]
    dtype: str = "float32"
    layout: str = "contiguous"
    backward: bool = False  # Times the gradient of the first operand too.

    @property
    def has_one_answer(self) -> bool:
        # In bfloat16 many elements tie, and any of them may be picked to take the gradient.
        if self.backward and self.dtype == "bfloat16" and "topk" in self.work.statement:
            return False
        return self.work.family != "random" and not re.search(
            r"empty|eigh|svd\(", self.work.statement
        )

    def __str__(self) -> str:
        work, (m, n) = self.work, self.shape
        words = f"{work.family} {work.statement} {self.size} {m}x{n} {self.dtype} {self.layout}"
        return words + " backward" * self.backward


def _listed(family: str, op: str, text: str) -> Work:
    statement, _, peer = text.replace("OP", re.sub("^linalg_", "linalg.", op)).partition(" | ")
    same = statement.replace("torch.", "np.") if statement.startswith("torch.") else ""
    return Work(family, statement, peer or same)


def _suggested(op: Op) -> Iterator[Work]:
    """Calls with the required arguments alone, and along each dimension if it takes one."""
    inputs = iter("abc" * 3 if "floating" in op.dtypes else ["index"] * 9)
    values = {Kind.BOOL: "False", Kind.INT: "1"}
    operands = [
        "mask"
        if each.name in op.masks
        else next(inputs)
        if each.type.kind is Kind.TENSOR
        else values.get(each.type.kind, "2")
        for each in op.arguments
        if not each.has_default and each.name != "dim"
    ]
    first, given = operands[0], ", ".join(operands)
    name = re.sub("^linalg_", "linalg.", op.name)
    call = f"torch.{name}({given}"
    if op.name in vars(rushlight.nn.functional) and not hasattr(rushlight, op.name):
        call = f"F.{name}({given}"
    elif op.name == "log_sigmoid":
        call = f"F.logsigmoid({given}"
    elif "function" not in op.variants or op.section == "Losses":
        call = f"F.{name}({given}"
        if "method" in op.variants:
            call = f"{first}.{name}({', '.join(operands[1:])}"
    known = next((each for each in (op.name, *op.aliases) if hasattr(numpy, each)), name)
    is_method = len(operands) == 1 and op.name in dir(numpy.ndarray)
    peer = f"{first}.{op.name}(" if is_method else f"np.{known}({given}, "
    family = "scan" if op.name.startswith(("cum", "logcum")) else _FAMILIES.get(op.section)
    dim = op.signature.argument("dim")
    if not dim or (dim.has_default and op.family is not Family.ROWWISE):
        yield Work(family or "pointwise", call + ")", peer + ")")
    for place in range(2 if dim and family != "view" else 0):
        yield Work(family or "pointwise", f"{call}, dim={place})", f"{peer}axis={place})")


def all_works() -> list[Work]:
    table = yaml.safe_load(Path(__file__).with_name("statements.yaml").read_text("utf-8"))
    works: list[Work] = []
    covered: set[str] = set()
    for family, entries in table.items():
        for names, texts in entries.items():
            covered.update(names.split())
            works += (_listed(family, op, text) for op in names.split(" ") for text in texts)
    for name, overloads in load_registry([ROOT / "ops.yaml"]).overloads.items():
        if name not in covered and overloads[0].is_public:
            along = [op for op in overloads if op.signature.argument("dim")]
            whole = [op for op in overloads if op not in along]
            works += (work for op in along[:1] + whole[:1] for work in _suggested(op))
    return sorted(dict.fromkeys(works), key=lambda work: work.family)


def draw_cases(seed: int) -> Iterator[Case]:
    """For each statement, at each size: plain float32, another form, and a backward pass."""
    chance = random.Random(seed)
    shapes = {
        size: [(chance.randint(*sides), chance.randint(*sides)) for _ in range(3)]
        for size, sides in SIZES.items()
    }
    for work in all_works():
        chance = random.Random(f"{seed} {work.statement}")
        layouts = LAYOUTS[: 4 if "b" in work.names else 3 if work.names & {"a", "mask"} else 1]
        forms = [(dtype, layout) for dtype in DTYPES for layout in layouts]
        inexact = [form for form in forms if form[0] != "int64"]
        draws = [(*forms[0], False), (*chance.choice(forms[1:]), False)]
        draws.append((*chance.choice([forms[0], chance.choice(inexact)]), True))
        for size, choices in shapes.items():
            divisor = _DIVISORS.get(work.family, 1) if size == "memory" else 1
            m, n = chance.choice(choices)
            yield from (Case(work, size, (m // divisor, n // divisor), *draw) for draw in draws)
