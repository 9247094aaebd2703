"""Wrong inputs and unusable files."""

import io
import json
import random
import re
import subprocess
import sys
import zipfile

import pytest
import torch
from torch import nn
from torch.export import Dim

import rushlight
from export.exporting import Function, assert_runs_alike

pytestmark = pytest.mark.filterwarnings("ignore")


class Scorer(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 2)

    def forward(self, x, mask, mode):
        return self.linear(x).view(-1, 4) * mask["keep"].sum()


@pytest.fixture(scope="module")
def contents():
    inputs = torch.ones(6, 4), {"keep": torch.ones(6, dtype=torch.bool)}, "fast"
    rows = 2 * Dim("half", min=2, max=25)
    file = io.BytesIO()
    shapes = {0: rows}, {"keep": {0: rows}}, None
    torch.export.save(torch.export.export(Scorer(), inputs, dynamic_shapes=shapes), file)
    return file.getvalue()


def load(contents):
    return rushlight.jit.load(io.BytesIO(contents))


def edited(contents, name, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(contents)) as old, zipfile.ZipFile(file, "w") as new:
        for path in old.namelist():
            data = old.read(path)
            new.writestr(path, change(data.decode()) if path.endswith(name) else data)
    return file.getvalue()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            "x.double(), mask, 'fast'",
            RuntimeError,
            r"x must be float32\[.*4\], but got float64\[6, 4\]",
        ),
        (
            "x[:, :3], mask, 'fast'",
            RuntimeError,
            r"x must be float32\[.*4\], but got float32\[6, 3\]",
        ),
        ("x[0], mask, 'fast'", RuntimeError, r"but got float32\[4\]"),
        ("x[:4], mask, 'fast'", RuntimeError, r"mask\['keep'\] must be .* size 4 .* to match x"),
        (
            "x[:5], {'keep': mask['keep'][:5]}, 'fast'",
            RuntimeError,
            "exported for inputs where|must be",
        ),
        ("x.repeat(9, 1), {'keep': mask['keep'].repeat(9)}, 'fast'", RuntimeError, "<= 25"),
        ("1.5, mask, 'fast'", RuntimeError, "but got 1.5"),
        ("x, mask, 'slow'", RuntimeError, "mode must be 'fast', as when it was exported"),
        ("x, mask", TypeError, r"takes \(x, mask, mode\), but 'mode' is missing"),
        ("x, mask, 'fast', 1", TypeError, "got 4 inputs"),
        ("x, mask, 'fast', x=x", TypeError, "'x' twice"),
        ("x, mask, style='fast'", TypeError, "got 'style'"),
        ("x, {'drop': x}, 'fast'", TypeError, r"mask\['keep'\] is missing"),
        ("x, [x], 'fast'", TypeError, "mask must be a dict"),
    ],
)
def test_a_wrong_input_is_named(contents, call, error, message):
    names = {
        "model": load(contents),
        "x": rushlight.ones(6, 4),
        "mask": {"keep": rushlight.ones(6) > 0},
    }
    with pytest.raises(error, match=message):
        eval(f"model({call})", names)
    assert eval("model(mode='fast', x=x, mask=mask)", names).shape == (3, 4)


@pytest.mark.parametrize(
    "guard",
    [
        "2 <= N < 7 and not N % 4 == 0",
        "max(1, -N // 4, 0) + min(N, 3) ** 2 ** 1 == 10",
        "math.ceil(N / 4) == (2 if N > 5 else 9) or False",
        "(N & 3) << 1 == 4 and math.trunc(1.5e0 * N) - -1 == 10",
        "L['mask']['keep'].size()[0] * L['x'].stride()[0] == 24",
    ],
)
def test_guards_mean_what_they_do_in_python(contents, guard):
    guard = guard.replace("N", "L['x'].size()[0]")
    model = load(
        edited(
            contents, "model.json", lambda t: json.dumps(json.loads(t) | {"guards_code": [guard]})
        )
    )
    model(rushlight.ones(6, 4), {"keep": rushlight.ones(6) > 0}, "fast")
    if "max" not in guard:
        with pytest.raises(RuntimeError, match=re.escape(guard)):
            model(rushlight.ones(4, 4), {"keep": rushlight.ones(4) > 0}, "fast")


def test_missing_ops_are_all_listed(tmp_path):
    path = tmp_path / "model.pt2"
    module = Function(lambda self, x: self.linear(x).digamma().i0(), linear=nn.Linear(3, 2))
    torch.export.save(torch.export.export(module, (torch.ones(5, 3),)), path)
    with pytest.raises(NotImplementedError, match=r"aten\.digamma, aten\.i0"):
        rushlight.jit.load(path)
    command = [sys.executable, "-m", "rushlight", "inspect"]
    report = subprocess.run([*command, path], capture_output=True, text=True, check=True).stdout
    for part in ("inputs_0: float32[5, 3]", "output: float32[5, 2]", "8 elements", "aten.i0"):
        assert part in report
    missing = subprocess.run([*command, tmp_path / "none.pt2"], capture_output=True, text=True)
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("model.json", '"major": 8', '"major": 9', "schema 9.20, which is newer"),
        ("model.json", '"as_ints"', '"as_future_kind"', "argument of the kind 'as_future_kind'"),
        ("model.json", '"nodes": [', '"nodes": [[', "not JSON"),
        ("model.json", '"target"', '"goal"', "has no 'target'"),
        ("model.json", "aten.sum.default", "aten._ramp.default", "lacks: aten._ramp"),
        ("model.json", '"guards_code": [', '"guards_code": ["open(1)"], "other": [', "the guard"),
        ("weights_config.json", '"use_pickle": false', '"use_pickle": true', "could run code"),
        ("weights_config.json", '{"as_int": 2}', '{"as_int": 2000}', "is damaged"),
    ],
)
def test_an_unusable_file_names_the_cause(contents, name, old, new, message):
    with pytest.raises(Exception, match=message):
        load(edited(contents, name, lambda text: text.replace(old, new)))


def test_later_minor_version_loads(contents):
    newer = edited(
        contents, "model.json", lambda t: t.replace('"minor": 20', '"minor": 99, "x": 1')
    )
    assert newer != contents
    inputs = rushlight.ones(6, 4), {"keep": rushlight.ones(6) > 0}, "fast"
    assert load(newer)(*inputs).equal(load(contents)(*inputs))


def test_a_changed_weight_fails_its_check(contents, tmp_path):
    weights = zipfile.ZipFile(io.BytesIO(contents)).read("archive/data/weights/weight_0")
    path = tmp_path / "model.pt2"
    path.write_bytes(contents.replace(weights, weights[::-1]))
    for source, mmap in ((path, False), (path, True), (io.BytesIO(path.read_bytes()), False)):
        with pytest.raises(Exception, match="CRC"):
            rushlight.jit.load(source, mmap=mmap)


def test_other_files_are_recognised(contents):
    checkpoint = io.BytesIO()
    torch.save({}, checkpoint)
    cases = {
        checkpoint.getvalue(): "torch.save",
        b"": "not a zip",
        contents[:-99]: "damaged|cut short",
    }
    for data, message in cases.items():
        with pytest.raises(Exception, match=message):
            load(data)


def test_the_recipe_converts_torchscript(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module, x = nn.Sequential(nn.Linear(3, 4), nn.ReLU()), torch.randn(2, 3)
    torch.jit._script.script(module).save("model.pt")
    with pytest.raises(Exception, match="TorchScript") as refusal:
        rushlight.jit.load("model.pt")
    recipe = "\n".join(line.strip() for line in str(refusal.value).splitlines()[1:])
    exec(recipe, {"torch": torch, "example_inputs": (x,)})
    assert_runs_alike(rushlight.jit.load("model.pt2"), module, x)


def test_no_edit_to_the_graph_crashes(contents):
    chance, outcomes = random.Random(0), set()
    replacements = [None, [], {}, -1, 2**40, "x", True, 0.5, {"as_none": True}, {"as_ints": [1]}]

    def places(value):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield value, key
            if isinstance(value[key], list | dict):
                yield from places(value[key])

    def damage(text):
        document = json.loads(text)
        everything = list(places(document))
        (owner, key), (other, other_key) = chance.sample(everything, 2)
        owner[key] = chance.choice([*replacements, *[json.loads(json.dumps(other[other_key]))] * 5])
        return json.dumps(document)

    for _ in range(1500):
        try:
            model = load(
                edited(
                    contents, chance.choice(["model.json"] * 4 + ["weights_config.json"]), damage
                )
            )
            with rushlight.no_grad():
                model(rushlight.ones(6, 4), {"keep": rushlight.ones(6) > 0}, "fast")
            outcomes.add("ran")
        except Exception as error:
            assert not isinstance(error, MemoryError | SystemError)
            outcomes.add("refused")
    assert outcomes == {"ran", "refused"}
