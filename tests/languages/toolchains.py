"""Builds and runs programs against a build folder, as the guides in docs/ say to."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
STRICT_C = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror"]


def run(*command, cwd=None, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text)]


@dataclass(frozen=True)
class Build:
    folder: Path

    @property
    def header(self):
        return self.folder / "generated/include/rushlight.h"

    @property
    def library(self):
        return self.folder / "lib/librushlight.so"

    @property
    def go_module(self):
        return self.folder / "share/rushlight/go"

    def run_c(self, source, scratch, *arguments):
        lib, program = self.library.parent, scratch / source.stem
        link = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lrushlight"]
        run(
            "cc", *STRICT_C, f"-I{self.header.parent}", f"-I{scratch}", source, *link, "-o", program
        )
        return run(program, *arguments)

    def run_go(self, sources, scratch, *command, **environment):
        """Runs a go command in a module of its own, outside the checkout."""
        for source in sources:
            shutil.copy(source, scratch)
        requirement = f'require rushlight v0.0.0\nreplace rushlight => "{self.go_module}"\n'
        (scratch / "go.mod").write_text(f"module program\ngo 1.26\n{requirement}")
        return run("go", *command, cwd=scratch, CGO_ENABLED="1", CC="gcc", **environment)

    def node_project(self, sources, scratch):
        """Makes the link that `npm install FOLDER` makes."""
        for source in sources:
            shutil.copy(source, scratch)
        (scratch / "node_modules").mkdir()
        (scratch / "node_modules/rushlight").symlink_to(self.folder / "js")
        return scratch

    def run_node(self, source, scratch):
        return run("node", source.name, cwd=self.node_project([source], scratch))

    def run_python(self, *arguments):
        return run(sys.executable, *arguments, PYTHONPATH=str(self.folder / "python"))


MAIN = Build(ROOT / os.environ.get("BUILD", "build"))
