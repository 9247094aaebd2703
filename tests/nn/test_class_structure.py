"""The classes' bases, module paths, signatures and member names, which subclasses depend on."""

import importlib
import inspect

import pytest
import torch

import rushlight
from nn.test_schedulers import SCHEDULERS
from nn.test_schedulers import make as create_scheduler

LAYER_NAMES = [name for name in rushlight.nn.modules.__all__ if name != "Module"]
OPTIMIZER_NAMES = ["SGD", "Adam", "AdamW", "RMSprop", "Adagrad"]
SCHEDULER_NAMES = sorted({source.partition("(")[0] for source in SCHEDULERS})
CLASS_PATHS = [
    *(f"nn.{name}" for name in LAYER_NAMES),
    *(f"optim.{name}" for name in OPTIMIZER_NAMES),
    *(f"optim.lr_scheduler.{name}" for name in SCHEDULER_NAMES),
]
# The constructor's arguments, for classes whose name starts with the key.
ARGUMENTS = {
    "Conv": "2, 2, 1",
    "ConstantPad": "1, 0.5",
    "RNNBase": "'GRU', 2, 2",
    "RNNCellBase": "2, 2, True, 3",
    "Unflatten": "0, (1, 2)",
    "TransformerEncoderLayer": "2, 2, 2",
    "TransformerDecoderLayer": "2, 2, 2",
    "TransformerEncoder": "nn.TransformerEncoderLayer(2, 2, 2, batch_first=True), 1",
    "TransformerDecoder": "nn.TransformerDecoderLayer(2, 2, 2), 1",
    "Transformer": "2, 2, 1, 1, 2, batch_first=True",
    **dict.fromkeys(["RNN", "GRU", "LSTM", "Linear", "Embedding", "Group", "Multi"], "2, 2"),
    **dict.fromkeys(["Adaptive", "AvgPool", "MaxPool", "Batch", "LayerNorm", "RMS", "Ups"], "2"),
    **dict.fromkeys(["Zero", "Reflection", "Replication", "Circular"], "1"),
}


def get_class(library, path):
    return eval(path, dict(vars(library)) | {"nn": library.nn, "optim": library.optim})


def create_instance(library, path):
    name = path.rpartition(".")[2]
    if name in OPTIMIZER_NAMES:
        return get_class(library, path)([library.ones(1)])
    if name in SCHEDULER_NAMES:
        return create_scheduler(library, next(s for s in SCHEDULERS if s.startswith(name)))
    arguments = next((value for key, value in ARGUMENTS.items() if name.startswith(key)), "")
    return eval(f"{path}({arguments})", {"nn": library.nn})


@pytest.mark.parametrize("path", CLASS_PATHS)
def test_class_has_pytorch_bases_at_pytorch_paths(path):
    actual = get_class(rushlight, path)
    for expected in get_class(torch, path).__mro__[:-1]:
        module = importlib.import_module(expected.__module__.replace("torch", "rushlight"))
        assert issubclass(actual, getattr(module, expected.__name__))


@pytest.mark.parametrize("path", CLASS_PATHS)
def test_instance_has_no_names_that_pytorch_lacks(path):
    actual, expected = (dir(create_instance(library, path)) for library in (rushlight, torch))
    assert {name for name in set(actual) - set(expected) if not name.startswith("__")} == set()


@pytest.mark.parametrize("name", LAYER_NAMES)
def test_layer_attributes_and_tables_match_pytorch(name):
    actual, expected = (create_instance(library, f"nn.{name}") for library in (rushlight, torch))
    assert repr(actual) == repr(expected)
    assert actual.state_dict()._metadata == expected.state_dict()._metadata
    for table in ("_parameters", "_buffers", "_modules"):
        assert vars(actual)[table].keys() == vars(expected)[table].keys()
    omitted = {"activation_relu_or_gelu"}  # It selects a fused kernel of PyTorch's.
    assert vars(actual).keys() == vars(expected).keys() - omitted
    for key in vars(actual):
        if isinstance(value := vars(expected)[key], int | float | str | tuple | None):
            assert vars(actual)[key] == value, key


@pytest.mark.parametrize("path", CLASS_PATHS)
def test_constructor_signature_matches_pytorch(path):
    def describe_parameters(library):
        parameters = inspect.signature(get_class(library, path).__init__).parameters.values()
        return [
            (p.name, p.kind, p.default if isinstance(p.default, int | float | None) else ...)
            for p in parameters
        ]

    actual, expected = describe_parameters(rushlight), describe_parameters(torch)
    if path == "nn.RNN":  # PyTorch reads these from *args and **kwargs.
        expected[1:1] = actual[1:5]
    if path == "nn.Hardtanh":  # The deprecated min_value and max_value are left out.
        del expected[-2:]
    assert actual == expected
