"""The generated files of the Go module."""

from codegen.emit.go_functions import named_functions
from codegen.emit.go_layers import layer_files
from codegen.emit.go_names import GENERATED
from codegen.emit.rendering import File, render
from codegen.registry.model import Registry


def emit(registry: Registry) -> list[File]:
    groups = named_functions(registry)
    ops = [function for _, functions in groups for function in functions if not function.receiver]
    kept = {GENERATED: render("ops.go.j2", groups=groups)} | layer_files(registry, ops)
    return [
        *(File(f"go/{path}", text, f"bindings/go/{path}") for path, text in kept.items()),
        File("go/link.go", render("link.go.j2")),
    ]
