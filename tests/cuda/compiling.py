"""Compiles kernels with the real NVRTC, which needs no card."""

import ctypes
import functools

from cuda.doubles import ROOT, nvidia_file

ARCHITECTURES = ("sm_80", "sm_90")


@functools.cache
def _nvrtc():
    ctypes.CDLL(nvidia_file("lib/libnvrtc-builtins.so*"))
    return ctypes.CDLL(nvidia_file("lib/libnvrtc.so*"))


def compiled(source, options, architecture):
    """The PTX, once it has also been assembled, and the assembler's account of each kernel."""
    nvrtc, program = _nvrtc(), ctypes.c_void_p()

    def fetch(what):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    words = [*options, f"-arch={architecture}", f"-I{ROOT / 'runtime'}", "--ptxas-options=-v"]
    flags = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
    status = nvrtc.nvrtcCompileProgram(program, len(flags), flags)
    ptx, log = fetch("PTX"), fetch("ProgramLog")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0, log
    return ptx, log


def recorded(folder):
    """The source and options of each request that the double of NVRTC had."""
    texts = sorted(path.read_text() for path in folder.iterdir())
    return [(source, line.split()) for line, _, source in (t.partition("\n") for t in texts)]
