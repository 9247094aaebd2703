"""Switches for recording gradients. Each thread has its own mode."""

from __future__ import annotations

from rushlight import _C

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

__all__ = ["enable_grad", "inference_mode", "no_grad", "set_grad_enabled"]


class _Mode:
    """A context manager that is also a decorator, with or without parentheses."""

    _records = True
    _inference: bool | None = None

    def __new__(cls, mode: Any = None) -> Any:
        return cls()(mode) if callable(mode) else super().__new__(cls)

    def __init__(self, function: Callable[..., Any] | None = None) -> None:
        self._outer: list[tuple[bool, bool | None]] = []

    def __enter__(self) -> None:
        recorded = _C._set_grad_enabled(self._records)
        inference = None if self._inference is None else _C._set_inference(self._inference)
        self._outer.append((recorded, inference))

    def __exit__(self, *_: object) -> None:
        recorded, inference = self._outer.pop()
        _C._set_grad_enabled(recorded)
        if inference is not None:
            _C._set_inference(inference)

    def _fresh(self) -> _Mode:
        """A decorated function may run on several threads at once, so each call gets its own."""
        mode = _Mode()
        mode._records, mode._inference = self._records, self._inference
        return mode

    def __call__[Callee: Callable[..., Any]](self, function: Callee) -> Callee:
        import functools
        import inspect

        def call(*args: Any, **kwargs: Any) -> Any:
            with self._fresh():
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            steps = function(*args, **kwargs)
            resume, value = steps.send, None
            while True:
                try:
                    with self._fresh():
                        item = resume(value)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, value = steps.send, (yield item)
                except BaseException as error:
                    resume, value = steps.throw, error

        wrapper: Any = generate if inspect.isgeneratorfunction(function) else call
        wrapped: Callee = functools.wraps(function)(wrapper)  # type: ignore[assignment]
        return wrapped


class no_grad(_Mode):
    """Records nothing for backward."""

    _records = False


class enable_grad(_Mode):
    """Records ops for backward, even inside `no_grad`."""


class inference_mode(_Mode):
    """Records nothing, and makes tensors that autograd refuses to use later."""

    def __init__(self, mode: bool = True) -> None:
        super().__init__()
        self._records, self._inference = not mode, bool(mode)


class set_grad_enabled(_Mode):
    """Sets the mode at once. As a context manager or decorator it restores the earlier one."""

    def __init__(self, mode: bool) -> None:
        super().__init__()
        self._records = mode
        self._before: bool | None = _C._set_grad_enabled(mode)

    def _undo(self) -> None:
        if self._before is not None:
            _C._set_grad_enabled(self._before)
            self._before = None

    def __enter__(self) -> None:
        self._undo()
        super().__enter__()

    def __call__[Callee: Callable[..., Any]](self, function: Callee) -> Callee:
        self._undo()
        return super().__call__(function)
