"""The TypeScript sources, generated ones included, form layers."""

import re
from graphlib import TopologicalSorter

from languages.toolchains import MAIN, ROOT


def test_import_graph_has_no_cycle():
    sources = [*ROOT.glob("bindings/js/src/*.ts"), *MAIN.folder.glob("generated/js/*.ts")]
    imports = {
        source.stem: re.findall(r'(?:from|import) "\./(\w+)"', source.read_text())
        for source in sources
    }
    assert "ops" in imports["dispatch"]
    assert {name for names in imports.values() for name in names} <= imports.keys()
    TopologicalSorter(imports).prepare()
