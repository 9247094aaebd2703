"""Runs a program in a Python process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

needs_plain_memory = pytest.mark.skipif(
    "libclang_rt" in os.environ.get("LD_PRELOAD", ""),
    reason="a sanitizer has its own allocator, and reserves terabytes",
)

PRELUDE = """
import io, os, resource, signal, sys, threading, time
import rushlight as torch

def limit_memory(megabytes):
    in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + megabytes * 2**20, resource.RLIM_INFINITY))
"""


def start(program, *arguments, prelude=PRELUDE, **environment):
    command = [sys.executable, "-c", prelude + textwrap.dedent(program), *map(str, arguments)]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, env=os.environ | environment, **pipes)


def finish(child, code=0):
    """Its output, if it ends with that code and nothing else to say."""
    try:
        output, errors = child.communicate(timeout=300)
    finally:
        child.kill()
    assert (child.returncode, errors) == (code, ""), f"{child.returncode}: {output}{errors}"
    return output.strip()


def output_of(program, *arguments, **options):
    return finish(start(program, *arguments, **options))
