"""Whatever a doc or an error message holds, it changes only comments and strings."""

import ast
import json
import subprocess

import pytest
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String

from generator.running import generate_files, write_registry

SPECIAL_CHARACTERS = (
    "Marker \"double\" 'single' \"\"\" ''' */ one(); /* `two` ${three} é\u2028four()\r\n"
    "five() %s \\n \\N \\u12 ??/\n# six \\\n"
)
TEMPLATE_SYNTAX = "{{ 191 * 7 }} {% endfor %}"


def _generate(directory, doc, message):
    entry = {
        "op": "thrice(Tensor self) -> Tensor",
        "doc": doc,
        "variants": ["function", "method", "inplace", "out"],
        "check": {"self.dim < 9": message.replace("{", "{{").replace("}", "}}")},
        "pointwise": "3 * self",
        "grad": {"self": "3 * grad"},
    }
    registry = write_registry(directory, json.dumps([entry]))
    files = generate_files(directory / "output", "--ops", registry)
    return {name: content.decode() for name, content in files.items()}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("special")


@pytest.fixture(scope="module")
def versions(directory, tmp_path_factory):
    """Each file that the text reaches, with alphabetic text and with special characters."""
    baseline = _generate(tmp_path_factory.mktemp("baseline"), "Marker\nplain.", "Plain.")
    special = _generate(directory, f'{TEMPLATE_SYNTAX}\n{SPECIAL_CHARACTERS}"', SPECIAL_CHARACTERS)
    return {
        name: (baseline[name], special[name])
        for name in baseline
        if baseline[name] != special[name]
    }


def _get_code_tokens(name, text):
    tokens = get_lexer_for_filename(name).get_tokens(text)
    return [
        value
        for kind, value in tokens
        if value.strip() and kind not in String and (kind not in Comment or kind in Comment.Preproc)
    ]


def test_the_doc_reaches_every_language_unrendered(versions):
    files_with_doc = [
        name for name, (_, text) in versions.items() if "191 * 7" in text.replace("\\*", "*")
    ]
    assert {name.rpartition(".")[2] for name in files_with_doc} >= {
        "h",
        "cpp",
        "pyi",
        "go",
        "ts",
        "md",
    }


def test_special_characters_do_not_change_code_tokens(versions):
    for name, (baseline, special) in versions.items():
        if not name.endswith(".md"):
            assert _get_code_tokens(name, special) == _get_code_tokens(name, baseline), name


def test_python_docstring_round_trips(versions):
    for name in (name for name in versions if name.endswith(".pyi")):
        functions = ast.walk(ast.parse(versions[name][1]))
        docs = [ast.get_docstring(f) for f in functions if getattr(f, "name", "") == "thrice"]
        assert docs, name
        assert all("\"\"\" ''' */ one(); /* `two`" in doc and "\\N \\u12" in doc for doc in docs)


@pytest.mark.usefixtures("versions")
def test_the_header_compiles(directory):
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc"]
    subprocess.run(["cc", *flags, directory / "output/include/rushlight.h"], check=True)
