"""Includes, the scope of helpers, and overrides of built-in ops."""

import re

import pytest

from codegen import ROOT
from codegen.errors import RegistryError
from codegen.generate import render_files
from codegen.registry.load import load_registry
from generator.running import NEW_OP, generate
from registry.samples import REGISTRY


def write_files(directory, **texts):
    """Writes NAME.yaml for each keyword, and returns the first path."""
    directory.mkdir(exist_ok=True)
    for name, text in texts.items():
        (directory / f"{name}.yaml").write_text(text)
    return directory / f"{next(iter(texts))}.yaml"


def load_with(*paths):
    return load_registry([ROOT / "ops.yaml", *paths])


def render_text(registry, *targets):
    return "".join(file.text for file in render_files(registry, targets))


def make_helper(name, factor, extra=""):
    return f"- helper: {name}(Tensor x) -> Tensor\n  body: x * {factor}\n  {extra}\n"


def make_op(signature, body):
    return f"- op: {signature} -> Tensor\n  doc: An op.\n  {body}\n"


def make_caller(name, helper):
    return make_op(f"{name}(Tensor self)", f"composite: {helper}(self)")


def list_names(ops):
    return [op.signature.full_name for op in ops]


def test_every_file_in_ops_is_included():
    assert set(REGISTRY.roots) == {ROOT / "ops.yaml", *ROOT.glob("ops/*.yaml")}


def test_nested_includes_are_relative_and_keep_order_and_sections(tmp_path):
    first, second, third = (make_caller(name, "exp") for name in ("first", "second", "third"))
    write_files(tmp_path / "sub", a=f"{first}- include: b.yaml", b=f"- section: Inner\n{second}")
    main = write_files(tmp_path, main=f"- section: Outer\n- include: sub/a.yaml\n{third}")
    actual = [(op.name, op.section) for op in load_with(main).ops[-3:]]
    assert actual == [("first", "Outer"), ("second", "Inner"), ("third", "Outer")]


def test_file_included_twice_is_read_once(tmp_path):
    text = f"- include: a.yaml\n- include: ../{tmp_path.name}/a.yaml"
    assert len(load_with(write_files(tmp_path, main=text, a=NEW_OP)).overloads["thrice"]) == 1


def test_include_cycle_error_lists_the_files(tmp_path):
    texts = {"main": "- include: a.yaml", "a": "- include: b.yaml", "b": "\n- include: a.yaml"}
    with pytest.raises(RegistryError) as error:
        load_with(write_files(tmp_path, **texts))
    a, b = tmp_path / "a.yaml", tmp_path / "b.yaml"
    assert str(error.value) == f"{b}:2: include cycle: {a} -> {b} -> {a}"


def test_list_inputs_names_included_files(tmp_path):
    main = write_files(tmp_path, main="- include: a.yaml", a="# Empty.")
    listing = tmp_path / "inputs.txt"
    run = generate("--ops", main, "--target=header", "--output", tmp_path, "--list-inputs", listing)
    assert run.returncode == 0, run.stderr
    expected = [*REGISTRY.roots, main, tmp_path / "a.yaml"]
    assert listing.read_text().splitlines() == [str(path.resolve()) for path in expected]


def test_local_helper_is_rejected_in_another_file(tmp_path):
    texts = {"a": make_helper("amplify", 2), "b": make_caller("caller", "amplify")}
    main = write_files(tmp_path, main="- include: a.yaml\n- include: b.yaml", **texts)
    with pytest.raises(
        RegistryError, match=r"b\.yaml:3: caller: .*'amplify' is local to .*a\.yaml"
    ):
        render_text(load_with(main), "ops")


def test_local_helpers_of_one_name_get_distinct_functions(tmp_path):
    texts = {
        name: make_helper("amplify", factor) + make_caller(f"call_{name}", "amplify")
        for name, factor in (("a", 1001), ("b", 1002))
    }
    main = write_files(tmp_path, main="- include: a.yaml\n- include: b.yaml", **texts)
    text = render_text(load_with(main), "ops")
    bodies = dict(re.findall(r"noinline\]\] Tensor (\w+)\((.*?)\n}", text, re.S))
    for caller, factor in (("call_a", "1001"), ("call_b", "1002")):
        assert factor in bodies[re.search(r"helpers::(\w+)", bodies[caller])[1]]


@pytest.mark.parametrize("is_included", [False, True])
def test_shared_helper_is_inlined_in_another_file(is_included, tmp_path):
    helper = make_helper("amplify", 1001, "shared: true" if is_included else "")
    first = write_files(tmp_path, first="- include: a.yaml" if is_included else helper, a=helper)
    caller = make_op("caller(Tensor self)", "pointwise: amplify(self)\n  grad: none")
    assert "1001" in render_text(load_with(first, write_files(tmp_path, second=caller)), "kernels")


def test_duplicate_shared_helper_is_rejected(tmp_path):
    helper = make_helper("amplify", 2, "shared: true")
    with pytest.raises(RegistryError, match="duplicate shared helper 'amplify'"):
        load_with(write_files(tmp_path, main=f"{helper}- include: a.yaml", a=helper))


def test_user_helpers_do_not_change_builtin_ops(tmp_path):
    names = {helper.signature.name for helper in REGISTRY.helpers} | {"sigmoid"}
    main = write_files(tmp_path, main="".join(make_helper(name, 1001) for name in names))
    expected = render_files(REGISTRY, ("ops", "kernels"))
    assert render_files(load_with(main), ("ops", "kernels")) == expected


def test_override_keeps_the_position_and_interface(tmp_path):
    body = "pointwise: self * other * 1001\n  grad: none"
    main = write_files(tmp_path, main=make_op("mul.Tensor(Tensor self, Tensor other)", body))
    registry = load_with(main)
    assert list_names(registry.ops) == list_names(REGISTRY.ops)
    actual, expected = registry.overloads["mul"][0], REGISTRY.overloads["mul"][0]
    assert actual.location.path == main
    for key in ("operator", "aliases", "variants", "accepts_numbers", "section"):
        assert getattr(actual, key) == getattr(expected, key)
    assert "1001" in render_text(registry, "kernels")


def test_override_with_another_signature_removes_also_overloads(tmp_path):
    text = make_op("float_power.Tensor_Tensor(Tensor self)", "composite: exp(self)")
    (op,) = load_with(write_files(tmp_path, main=text)).overloads["float_power"]
    assert op.variants == {"function", "method"}


def test_override_that_breaks_a_builtin_call_is_rejected(tmp_path):
    main = write_files(tmp_path, main=make_op("mH(int n)", "composite: eye(n)"))
    with pytest.raises(RegistryError, match=r"ops/\w+\.yaml:\d+: .*'mH' cannot take \(Tensor\)"):
        render_text(load_with(main), "ops")


def test_user_op_replaces_builtin_alias(tmp_path):
    registry = load_with(write_files(tmp_path, main=make_caller("absolute", "exp")))
    assert registry.overloads["abs"][0].aliases == ()
    assert list_names(registry.overloads["absolute"]) == ["absolute"]


def test_registry_lines_fit_in_100_columns():
    for path in REGISTRY.roots:
        lines = path.read_text(encoding="utf-8").splitlines()
        assert [line for line in lines if len(line) > 100] == [], path
