"""An error is reported with its file, line, op and cause, and nothing is written."""

import pytest

from generator.running import NEW_OP, generate, write_registry

SIGNATURE = "faulty(Tensor self) -> Tensor"


def make_entry(*lines, op=SIGNATURE, doc="doc: An op."):
    return "\n  ".join([f"- op: {op}", doc, *lines]) + "\n"


GOOD = "pointwise: self", "grad: {self: grad}"

# An entry, the line of the error within it, and words of the cause.
EXPECTED_ERRORS = {
    "unknown key": (make_entry(*GOOD, "promot: common"), 5, "unknown key 'promot'; did you mean"),
    "unknown type": (
        make_entry(*GOOD, op="faulty(Tenser self) -> Tensor"),
        1,
        "unknown type 'Tenser'",
    ),
    "unknown choice": (make_entry(*GOOD, "variants: [metod]"), 5, "unknown variant 'metod'"),
    "unknown name": (make_entry("pointwise: slef", GOOD[1]), 3, "slef"),
    "unknown function": (make_entry("pointwise: expo(self)", GOOD[1]), 3, "expo"),
    "unknown name in a gradient": (make_entry(GOOD[0], "grad: {self: gard}"), 4, "gard"),
    "unknown op in a composite": (make_entry("composite: sigmoyd(self)"), 3, "sigmoyd"),
    "unknown name in a block": (make_entry("composite: |", "  x = self", "  return y"), 5, "'y'"),
    "unknown name in a check": (make_entry(*GOOD, "check: {rank > 0: bad}"), 5, "rank"),
    "unknown input": (make_entry(GOOD[0], "grad: {other: grad}"), 4, "tensor argument 'other'"),
    "duplicate key": (make_entry(*GOOD, "doc: Again."), 5, "duplicate key 'doc'"),
    "duplicate argument": (
        make_entry(*GOOD, op="faulty(Tensor self, int self) -> Tensor"),
        1,
        "duplicate argument 'self'",
    ),
    "duplicate op": (make_entry(*GOOD) * 2, 5, "duplicate op 'faulty', first defined at"),
    "missing gradient": (make_entry(GOOD[0]), 1, "missing gradient for 'self'"),
    "one missing gradient": (
        make_entry(*GOOD, op="faulty(Tensor self, Tensor other) -> Tensor"),
        1,
        "missing gradient for 'other'",
    ),
    "missing doc": (make_entry(*GOOD, doc=""), 1, "missing key 'doc'"),
    "missing body": (make_entry(GOOD[1]), 1, "needs exactly one of"),
    "two bodies": (make_entry(*GOOD, "composite: self"), 1, "needs exactly one of"),
    "bad default": (
        make_entry(*GOOD, op="faulty(Tensor self, int n=0.5) -> Tensor"),
        1,
        "'0.5' is not of type int",
    ),
    "bad syntax": (make_entry("pointwise: self +", GOOD[1]), 3, "cannot parse the expression"),
    "outside the language": (make_entry("composite: __import__('os')"), 3, "__import__"),
    "wrong result type": (make_entry("composite: self.shape"), 3, "Tensor"),
    "wrong argument type": (make_entry("composite: unsqueeze(self, 0.5)"), 3, "unsqueeze"),
    "cycle": (
        make_entry("composite: partner(self)")
        + make_entry("composite: faulty(self)", op="partner(Tensor self) -> Tensor"),
        None,
        "cycle",
    ),
    "cycle of one": (make_entry("composite: faulty(self)"), None, "cycle"),
}


def get_error_output(registry, tmp_path):
    output = tmp_path / "output"
    run = generate("--ops", registry, "--output", output)
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    assert not output.exists()
    return run.stderr


@pytest.mark.parametrize("case", EXPECTED_ERRORS)
def test_invalid_entry_reports_location_and_cause(case, tmp_path):
    text, line, cause = EXPECTED_ERRORS[case]
    before = NEW_OP.lstrip("\n")
    registry = write_registry(tmp_path, before + text)
    location, op, message = get_error_output(registry, tmp_path).split(": ", 2)
    path, _, number = location.rpartition(":")
    assert (path, op) in {(str(registry), "faulty"), (str(registry), "partner")}
    line_in_entry = int(number) - len(before.splitlines())
    assert line_in_entry == line if line else line_in_entry > 0
    assert cause in message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"- section: A\n- op: [\n", ":3: not valid YAML"),
        (b"op: thrice\n", ":1: expected a list"),
        (b"- doc: No op.\n", ":1: an entry needs one of the keys"),
        (b"- op: thrice\n", ":1: cannot read 'thrice'"),
        (b"- section: \xff\n", ": not UTF-8 text"),
        (b"- include: absent.yaml\n", ":1: cannot include 'absent.yaml'"),
        (b"- include: .\n", ":1: cannot include '.'"),
        (b"- include: extra.yaml\n", ":1: include cycle"),
        (b"- include: [a.yaml]\n", ":1: expected text"),
        (
            make_entry(*GOOD, op="exp(Tensor self) -> Tensor").encode() * 2,
            ":5: exp: duplicate op 'exp'",
        ),
    ],
)
def test_invalid_file_reports_location_and_cause(content, expected, tmp_path):
    registry = tmp_path / "extra.yaml"
    registry.write_bytes(content)
    assert get_error_output(registry, tmp_path).startswith(f"{registry}{expected}")


def test_missing_file_reports_error(tmp_path):
    registry = tmp_path / "absent.yaml"
    assert get_error_output(registry, tmp_path) == f"{registry}: No such file or directory\n"


def test_invalid_output_directory_reports_error(tmp_path):
    (tmp_path / "file").touch()
    run = generate("--output", tmp_path / "file/output")
    assert run.returncode == 1
    assert "Not a directory" in run.stderr
    assert "Traceback" not in run.stderr
