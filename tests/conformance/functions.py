"""Finds, in either library, the function that an OpInfo names."""

import operator
import types

import torch


def _named(library, name):
    owner = library.Tensor if name.startswith("__") else library
    return operator.attrgetter(name)(owner)


def in_library(library, function, name):
    """`function`, which an OpInfo gives under `name`, as `library` has it."""
    if not isinstance(function, types.FunctionType) or "testing" not in function.__module__:
        return function if library is torch else _named(library, name)

    def seeded(op, *arguments, **keywords):
        library.manual_seed(42)
        return op(*arguments, **keywords)

    names = function.__globals__ | {"torch": library, "wrapper_set_seed": seeded}
    copy = types.FunctionType(
        function.__code__, names, name, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
