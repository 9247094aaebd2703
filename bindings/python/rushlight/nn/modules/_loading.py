"""The traversal behind `Module.load_state_dict`."""

from __future__ import annotations

import contextlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from rushlight._C import Tensor
from rushlight._grad_mode import no_grad
from rushlight.nn.parameter import Parameter

if TYPE_CHECKING:
    from rushlight.nn.modules.module import Module


class _IncompatibleKeys(NamedTuple):
    """The keys that only the module has, and those that only the state dict has."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


def get_persistent_tensors(module: Module) -> dict[str, Tensor]:
    """The module's own parameters and persistent buffers, by name."""
    excluded = module._non_persistent_buffers_set
    buffers = [item for item in module._buffers.items() if item[0] not in excluded]
    items = *module._parameters.items(), *buffers
    return {name: tensor for name, tensor in items if tensor is not None}


def load_tensor(
    module: Module, prefix: str, name: str, target: Tensor, source: Any, assign: bool
) -> str | None:
    """Loads `source` into the member `name`. Returns an error message if it does not match."""
    if not isinstance(source, Tensor):
        return f"{prefix}{name} must be a Tensor, not {type(source).__name__}"
    # PyTorch before 0.4 had no 0-dimensional tensors.
    if target.ndim == 0 and source.shape == (1,):
        source = source[0]
    if source.shape != target.shape:
        shapes = f"{list(source.shape)} in state_dict, {list(target.shape)} in the model"
        return f"size mismatch for {prefix}{name}: {shapes}"
    if not assign:
        with no_grad():
            target.copy_(source)
    elif isinstance(target, Parameter) and not isinstance(source, Parameter):
        setattr(module, name, Parameter(source, target.requires_grad))
    elif isinstance(target, Parameter):
        setattr(module, name, source.requires_grad_(target.requires_grad))
    else:
        setattr(module, name, source)
    return None


def _has_matching_tensors(root: Module, state_dict: Mapping[str, Any], strict: bool) -> bool:
    shapes = {
        f"{path}.{name}" if path else name: tensor.shape
        for path, module in root.named_modules(remove_duplicate=False)
        for name, tensor in get_persistent_tensors(module).items()
    }
    return not (strict and shapes.keys() != state_dict.keys()) and all(
        isinstance(value, Tensor) and value.shape == shapes[key]
        for key, value in state_dict.items()
        if key in shapes
    )


@contextlib.contextmanager
def _restore_on_error(root: Module) -> Iterator[None]:
    tables = [table for m in root.modules() for table in (m._parameters, m._buffers)]
    saved_tables: list[tuple[Any, Any]] = [(table, dict(table)) for table in tables]
    tensors = {t for module in root.modules() for t in get_persistent_tensors(module).values()}
    saved_values = [(tensor, tensor.detach().to("cpu", copy=True)) for tensor in tensors]
    try:
        yield
    except Exception:
        for table, members in saved_tables:
            table.update(members)
        for tensor, value in saved_values:
            if tensor.shape == value.shape:
                tensor.data.copy_(value)
        raise


def load_modules(
    root: Module, state_dict: Mapping[str, Any], strict: bool, assign: bool
) -> _IncompatibleKeys:
    """Calls `_load_from_state_dict` on each module, parents first, and raises on any error."""
    metadata = getattr(state_dict, "_metadata", {})
    keys = _IncompatibleKeys([], [])
    errors: list[str] = []

    def load_subtree(module: Module, state: dict[str, Any], prefix: str) -> None:
        local_metadata = dict(metadata.get(prefix[:-1], {}))
        if assign:
            local_metadata["assign_to_params_buffers"] = True
        module._load_from_state_dict(state, prefix, local_metadata, True, *keys, errors)
        for name, child in module._modules.items():
            if child is not None:
                child_prefix = f"{prefix}{name}."
                child_state = {k: v for k, v in state.items() if k.startswith(child_prefix)}
                load_subtree(child, child_state, child_prefix)
        for hook in list(module._load_state_dict_post_hooks.values()):
            if hook(module, keys) is not None:
                raise AssertionError("a load_state_dict post-hook must return None")

    root_state = OrderedDict(state_dict)
    if metadata:
        vars(root_state)["_metadata"] = metadata
    # Hooks and overrides can repair a mismatch, so whether it is an error is known only afterwards.
    needs_backup = not _has_matching_tensors(root, state_dict, strict)
    with _restore_on_error(root) if needs_backup else contextlib.nullcontext():
        load_subtree(root, root_state, "")
        key_errors = [
            f"{kind} key(s) in state_dict: " + ", ".join(f'"{name}"' for name in names) + ". "
            for kind, names in zip(("Missing", "Unexpected"), keys, strict=True)
            if strict and names
        ]
        if key_errors or errors:
            heading = f"Error(s) in loading state_dict for {type(root).__name__}:"
            raise RuntimeError("\n\t".join([heading, *key_errors, *errors]))
    return keys
