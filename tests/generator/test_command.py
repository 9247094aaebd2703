"""What `python -m codegen` writes, and when."""

import codecs
import re
import shutil

import pytest

from codegen import ROOT
from codegen.generate import TARGETS
from generator.running import (
    NEW_OP,
    copy_source_tree,
    generate,
    generate_files,
    read_files,
    write_registry,
)
from registry.samples import REGISTRY


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    directory = tmp_path_factory.mktemp("reference")
    generate_files(directory, PYTHONHASHSEED="1")
    return directory


@pytest.fixture
def output(reference, tmp_path):
    """A directory that is up to date."""
    return shutil.copytree(reference, tmp_path / "output")


def get_file_identities(directory):
    stats = {name: (directory / name).stat() for name in read_files(directory)}
    return {name: (stat.st_ino, stat.st_mtime_ns) for name, stat in stats.items()}


def test_help_names_every_option_and_target():
    run = generate("--help")
    assert run.returncode == 0
    for word in ("--check", "--target", "--ops", "--output", "--list-inputs", *TARGETS):
        assert word in run.stdout


def test_output_depends_on_neither_hash_seed_nor_locale(reference, tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert generate_files(tmp_path, PYTHONHASHSEED="2", **ascii_only) == read_files(reference)


def test_crlf_a_bom_and_another_checkout_give_the_same_output(reference, tmp_path):
    tree = copy_source_tree(tmp_path)
    for path in (tree / "ops.yaml", *tree.glob("ops/*.yaml")):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert generate_files(tmp_path / "output", tree=tmp_path) == read_files(reference)


def test_only_changed_files_are_written(output, tmp_path):
    before, old = get_file_identities(output), read_files(output)
    new = generate_files(output, "--ops", write_registry(tmp_path, NEW_OP))
    written = {
        name
        for name, identity in get_file_identities(output).items()
        if identity != before.get(name)
    }
    assert written == {name for name in new if new[name] != old.get(name)}
    assert b"rush_thrice(" in new["include/rushlight.h"]
    # This is what keeps a rebuild short.
    for directory in ("ops/", "kernels/"):
        sources = {name for name in new if name.startswith(directory) and not name.endswith(".h")}
        assert 0 < len(written & sources) <= len(sources) / 2


def test_removing_op_restores_output(reference, output, tmp_path):
    generate_files(output, "--ops", write_registry(tmp_path, NEW_OP))
    assert generate_files(output) == read_files(reference)


def test_targets_partition_the_output(reference, tmp_path):
    everything = {}
    for target in TARGETS:
        files = generate_files(tmp_path / target, "--target", target)
        assert files
        assert not files.keys() & everything.keys()
        everything |= files
    assert everything == read_files(reference)


def test_unknown_target_is_rejected():
    run = generate("--target", "cobol")
    assert run.returncode == 2
    assert "cobol" in run.stderr


def test_user_registry_calls_op_of_another(tmp_path):
    first = write_registry(tmp_path, NEW_OP).rename(tmp_path / "first.yaml")
    entry = "- {op: ninefold(Tensor self) -> Tensor, doc: Nine., composite: thrice(thrice(self))}"
    files = generate_files(
        tmp_path / "output", "--ops", first, "--ops", write_registry(tmp_path, entry)
    )
    assert b"rush_ninefold(" in files["include/rushlight.h"]


def test_an_empty_registry_adds_nothing(reference, output, tmp_path):
    empty = write_registry(tmp_path, "# Nothing yet.\n")
    assert generate_files(output, "--ops", empty) == read_files(reference)


def test_check_names_stale_files_and_writes_nothing(output):
    assert generate("--check", "--output", output).returncode == 0
    header = output / "include/rushlight.h"
    header.write_text("edited")
    before = get_file_identities(output)
    run = generate("--check", "--output", output)
    assert run.returncode == 1
    assert [line.partition(":")[0] for line in run.stderr.splitlines()] == [str(header)]
    assert get_file_identities(output) == before


def test_committed_files_exclude_user_ops(tmp_path):
    tree = copy_source_tree(tmp_path)
    header = tree / "bindings/c/rushlight.h"
    assert generate("--ops", write_registry(tmp_path, NEW_OP), tree=tree).returncode == 0
    assert "rush_thrice(" not in header.read_text()

    with (tree / "ops.yaml").open("a") as registry:
        registry.write(NEW_OP)
    run = generate("--check", tree=tree)
    assert run.returncode == 1
    assert f"{header}: stale" in run.stderr
    assert generate(tree=tree).returncode == 0
    assert "rush_thrice(" in header.read_text()


def test_every_file_has_generated_notice(reference):
    unmarked = [name for name, text in read_files(reference).items() if b"DO NOT EDIT" not in text]
    assert unmarked == []


def test_no_template_names_a_pointwise_op():
    names = {op.name for op in REGISTRY.ops if op.family.value == "pointwise"}
    quoted = re.compile(rf"""["']({"|".join(names)})["']""")
    for template in (ROOT / "codegen/templates").iterdir():
        assert not quoted.findall(template.read_text()), template
