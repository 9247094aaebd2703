"""Memory stays flat over long loops that free nothing by hand, except in C.

Each program in `flat` takes a loop's name, the steps in a round and the number of rounds, and
prints its resident pages after each round.
"""

import mmap
from pathlib import Path

import pytest

from languages.toolchains import MAIN, numbers_in, run
from robustness.child import needs_plain_memory

FLAT = Path(__file__).parent / "flat"
ROUNDS = 40


def in_node(scratch, *arguments):
    project = MAIN.node_project([FLAT / "loops.js"], scratch)
    return run("node", "loops.js", *arguments, cwd=project, RUSHLIGHT_BACKEND="addon")


# With the growth to allow, in megabytes. A collector's own heap varies that much.
LANGUAGES = {
    "python": (lambda _, *rest: MAIN.run_python(FLAT / "loops.py", *rest), 0.25),
    "c": (lambda scratch, *rest: MAIN.run_c(FLAT / "loops.c", scratch, *rest), 0.25),
    "go": (lambda scratch, *rest: MAIN.run_go([FLAT / "loops.go"], scratch, "run", ".", *rest), 40),
    "javascript": (in_node, 16),
}


@needs_plain_memory
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(("loop", "steps"), [("ops", 2_000_000), ("training", 150_000)])
def test_the_second_half_needs_no_more_than_the_first(tmp_path, language, loop, steps):
    program, allowed = LANGUAGES[language]
    pages = numbers_in(program(tmp_path, loop, str(steps // ROUNDS), str(ROUNDS)))
    megabytes = [count * mmap.PAGESIZE / 1e6 for count in pages]
    print(language, loop, [round(size) for size in megabytes])
    assert len(megabytes) == ROUNDS
    assert max(megabytes[ROUNDS // 2 :]) <= max(megabytes[: ROUNDS // 2]) + allowed
