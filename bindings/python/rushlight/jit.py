"""Models in the .pt2 files that `torch.export.save` writes."""

from __future__ import annotations

import os
from itertools import chain

from rushlight import _C, _types
from rushlight._C import Tensor, ops
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import IO, Any, Self

    from rushlight._hints import Device, DeviceLike, Dtype

    type File = str | os.PathLike[str] | IO[bytes]


class Outputs(dict["Any", "Any"]):
    """A dict, or the fields of one of the model's own classes, by key, attribute or position."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"the outputs are {list(self)}, not {name!r}")

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, int | slice):
            return tuple(self.values())[key]
        raise KeyError(key)


def _get_hook_tables(module: Module) -> tuple[dict[int, Any], ...]:
    return (
        module._forward_pre_hooks,
        module._forward_hooks,
        module._backward_pre_hooks,
        module._backward_hooks,
    )


class _Snapshot:
    """Detects an edit to the attributes, members or hooks of some modules."""

    def __init__(self) -> None:
        self.invalidate()

    def invalidate(self) -> None:
        self._tables: list[dict[Any, Any]] = []
        self._values: list[Any] = [None]

    def update(self, modules: Iterable[Module], owner: Module) -> None:
        tables: list[dict[Any, Any]] = []
        for module in modules:
            # The owner's attributes hold this object, and a cycle would delay freeing the weights.
            tables += [] if module is owner else [vars(module)]
            tables += module._parameters, module._buffers, module._modules
            tables += _get_hook_tables(module)
        # `dict.values` gives an OrderedDict's values in the order that the extension sees.
        self._tables, self._values = tables, [*chain.from_iterable(map(dict.values, tables))]

    def is_current(self) -> bool:
        return _C._has_same_values(self._tables, self._values)


def _find_members(module: Module) -> dict[str, Any]:
    """The parameters, buffers and layers at any depth, and the layers' public attributes."""
    members: dict[str, Any] = {}
    for prefix, layer in module.named_modules(remove_duplicate=False):
        own: dict[str, Any] = {**layer._parameters, **layer._buffers, **layer._modules}
        if prefix:
            own |= {k: v for k, v in vars(layer).items() if k[0] != "_" and k != "training"}
        members |= {f"{prefix}.{name}" if prefix else name: item for name, item in own.items()}
    return members


def _infer_conversion(
    module: Module, fn: Callable[[Tensor], Tensor]
) -> tuple[Device | None, Dtype | None]:
    """The device and dtype that `fn` converts `module` to. Each is None if `fn` keeps it."""
    example = next(chain(module.parameters(), module.buffers()), None)
    device = _types.CPU if example is None else example.device
    dtypes = _types.float32, _types.float64
    first, second = (fn(ops.empty(0, dtype=dtype, device=device)) for dtype in dtypes)
    dtype = first.dtype if first.dtype is second.dtype else None
    return None if dtype and first.device == device else first.device, dtype


class ScriptModule(Module):
    """A loaded or traced model, with its parameters and buffers under their own names."""

    def __init__(self, model: object) -> None:
        super().__init__()
        self._model = model
        _, mode, state = _C._describe_model(model)
        first_uses: dict[object, Tensor] = {}
        for name, tensor in state.items():
            layout = tensor.data_ptr() or name, tensor.shape, tensor.stride(), type(tensor)
            tensor = first_uses.setdefault(layout, tensor)
            self._register_tensor(name, tensor)
            _C._set_model_tensor(model, name, tensor)
        super().train(mode)
        self._bound_members = _find_members(self)
        self._bound_mode = mode
        self._snapshot = _Snapshot()

    def _register_tensor(self, name: str, tensor: Tensor) -> None:
        *path, leaf = name.split(".")
        owner: Module = self
        for step in path:
            if step not in owner._modules:
                owner.add_module(step, Module())
            owner = owner.get_submodule(step)
        if isinstance(tensor, Parameter):
            owner.register_parameter(leaf, tensor)
        else:
            owner.register_buffer(leaf, tensor)

    def _apply_edits(self) -> None:
        """Passes replaced tensors to the graph, and raises for an edit that it cannot follow."""
        members, bound = _find_members(self), self._bound_members
        replacements: dict[int, Tensor] = {}
        for name in bound | members:
            old, new = bound.get(name), members.get(name)
            if isinstance(old, Tensor) and isinstance(new, Tensor):
                # An export reads tied weights through just one of their names.
                if replacements.setdefault(id(old), new) is not new:
                    raise RuntimeError(
                        f"{name!r} is tied to another tensor of the loaded model; assign the same "
                        "tensor to both"
                    )
            elif new is not old:
                raise RuntimeError(
                    f"the graph of a loaded model is fixed, so {name!r} cannot be added, replaced "
                    "or removed; only its parameters and buffers can be replaced"
                )
        for name, layer in self.named_modules():
            if name and any(_get_hook_tables(layer)):
                raise RuntimeError(
                    f"a loaded model does not call its layers, so the hook on {name!r} cannot "
                    "run; register it on the model itself"
                )
            if layer.training != self.training:
                raise RuntimeError(
                    f"a loaded model has one mode, but {name!r} has training={layer.training}; "
                    "call train() or eval() on the model itself"
                )
        for name, member in members.items():
            if member is not bound.get(name):
                _C._set_model_tensor(self._model, name, member)
                bound[name] = member
        _C._train_model(self._model, self.training)
        self._bound_mode = self.training
        self._snapshot.update(self.modules(), self)

    def _run_graph(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = _C._run_model(self._model, args, kwargs)
        return Outputs(result) if type(result) is dict else result

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Runs the graph. Any input can be given by position or by name."""
        if self.training is not self._bound_mode or not self._snapshot.is_current():
            self._apply_edits()
        return self._run_graph(args, kwargs)

    def train(self, mode: bool = True) -> Self:
        """Sets the flags of dropout and batch norm. It is an error if the export lost them."""
        _C._train_model(self._model, mode)
        self._snapshot.invalidate()
        return super().train(mode)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        self._apply_edits()
        _C._convert_model(self._model, *_infer_conversion(self, fn))
        return super()._apply(fn, recurse)

    def _get_saved_model(self) -> object:
        self._apply_edits()
        return self._model

    def save(self, f: File) -> None:
        """Writes a .pt2 file, which PyTorch reads too. On failure, an earlier file stays whole."""
        if isinstance(f, str | os.PathLike):
            _C._save_model(self._get_saved_model(), os.fsencode(f))
        else:
            f.write(_C._save_model(self._get_saved_model(), None))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (_C._save_model(self._get_saved_model(), None),)

    def __repr__(self) -> str:
        return f"ScriptModule\n{_C._describe_model(self._model)[0]}".rstrip()


def _from_bytes(contents: bytes, device: DeviceLike | None = None) -> ScriptModule:
    return ScriptModule(_C._load_model(memoryview(contents), device, False))


def load(f: File, map_location: DeviceLike | None = None, *, mmap: bool = False) -> ScriptModule:
    """Reads a .pt2 file, without running code from it.

    With `mmap`, the weights are mapped copy-on-write, so the file must not be changed in place
    while they live.
    """
    if isinstance(f, str | os.PathLike):
        return ScriptModule(_C._load_model(os.fsencode(f), map_location, mmap))
    if mmap:
        raise ValueError(f"load: mmap=True needs a path, but f is a {type(f).__name__}")
    return _from_bytes(f.read(), map_location)


def save(m: ScriptModule, f: File) -> None:
    """As `m.save(f)`."""
    m.save(f)


def trace(
    func: Callable[..., Any],
    example_inputs: Any = (),
    *,
    example_kwarg_inputs: Mapping[str, Any] | None = None,
) -> ScriptModule:
    """A model of the ops that one call of `func` runs. It shares the parameters of a module.

    Sizes and Python's branches are fixed as they were in that call, so the model takes only inputs
    of the examples' shapes. After an edit, such as `eval()` or a new layer, it is traced again.
    """
    from rushlight._tracing import TracedModule

    positional = example_inputs if isinstance(example_inputs, tuple) else (example_inputs,)
    return TracedModule(func, (positional, dict(example_kwarg_inputs or {})))
