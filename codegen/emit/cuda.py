"""The CUDA kernels of the element families, and the sources that the library passes to NVRTC."""

import re

from codegen import ROOT
from codegen.emit.c_scalar import ScalarRenderer
from codegen.emit.rendering import File, render
from codegen.registry.model import Registry
from codegen.scalar.functions import Load, Source
from codegen.scalar.ir import Kernel, RowwiseBody
from codegen.scalar.kernels import get_all_kernels
from codegen.scalar.types import TypeCategory

_RUNTIME = ROOT / "runtime"
_HEADER = re.compile(r'"((?:cuda/)?kernels/[\w/]+\.h)"')


def emit(registry: Registry) -> list[File]:
    tables = {"kernel_texts": render_sources(registry), "header_texts": _read_headers()}
    return [File("cuda/texts.cpp", render("cuda_texts.cpp.j2", tables=tables))]


def render_sources(registry: Registry) -> dict[str, str]:
    return {kernel.name: _render_source(kernel) for kernel in get_all_kernels(registry)}


def _render_source(kernel: Kernel) -> str:
    renderers = [_CudaRenderer(kernel, dtype) for dtype in kernel.dtypes]
    return render("cuda.cu.j2", kernel=kernel, renderers=renderers)


class _CudaRenderer(ScalarRenderer):
    def _render_load(self, load: Load, index: str, row: str) -> str:
        body = self.body
        match load.source:
            case Source.INPUT:
                is_bool = body.input_types[load.index] is TypeCategory.BOOL
                is_mask = is_bool and self.dtype.category != "bool"
                return f"convert<bool>(x[{load.index}])" if is_mask else f"x[{load.index}]"
            case Source.PARAMETER:
                return f"p[{load.index}].{self.get_type(body.parameter_types[load.index]).suffix}"
            case Source.POSITION:
                return "x.index"
            case Source.CACHED_OPERAND:
                # The output may be narrower than the compute dtype, so the operand is recomputed.
                assert isinstance(body, RowwiseBody)
                return self.render_call(next(p.operand for p in body.passes if p.caches_operand))
        return super()._render_load(load, index, row)


def _read_headers() -> dict[str, str]:
    """The hand-written kernels, and every header that they include."""
    headers: dict[str, str] = {}
    pending = [path.relative_to(_RUNTIME).as_posix() for path in _RUNTIME.glob("cuda/kernels/*.h")]
    while pending:
        name = pending.pop()
        if name not in headers:
            headers[name] = (_RUNTIME / name).read_text(encoding="utf-8")
            pending += _HEADER.findall(headers[name])
    return dict(sorted(headers.items()))
