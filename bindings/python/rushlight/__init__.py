"""PyTorch's tensor API, small and fast: `import rushlight as torch`."""

from __future__ import annotations

import sys as _sys

# These add functions and methods, so they come before the import of `_C.functions`.
from rushlight import (  # noqa: F401
    _C,
    _copying,
    _creation,
    _functional,
    _interchange,
    _overloads,
    _promotion,
    _tensor,
)
from rushlight._C import Generator as Generator
from rushlight._C import OutOfMemoryError as OutOfMemoryError
from rushlight._C import Tensor as Tensor
from rushlight._C import __version__ as __version__
from rushlight._C import default_generator as default_generator
from rushlight._C import empty_cache as empty_cache
from rushlight._C import from_numpy as from_numpy
from rushlight._C import get_default_dtype as get_default_dtype
from rushlight._C import get_num_threads as get_num_threads
from rushlight._C import instruction_set as instruction_set
from rushlight._C import is_grad_enabled as is_grad_enabled
from rushlight._C import is_inference_mode_enabled as is_inference_mode_enabled
from rushlight._C import memory_stats as memory_stats
from rushlight._C import set_default_dtype as set_default_dtype
from rushlight._C import set_num_threads as set_num_threads
from rushlight._C.functions import *  # noqa: F403
from rushlight._constants import *  # noqa: F403
from rushlight._grad_mode import *  # noqa: F403
from rushlight._legacy import *  # noqa: F403
from rushlight._printing import set_printoptions as set_printoptions
from rushlight._storage import UntypedStorage as UntypedStorage
from rushlight._types import Size as Size
from rushlight._types import device as device
from rushlight._types import dtype as dtype
from rushlight._types import finfo as finfo
from rushlight._types import iinfo as iinfo
from rushlight._types import layout as layout
from rushlight._types import memory_format as memory_format
from rushlight.random import *  # noqa: F403

# Names that a submodule defines, and that are imported when first used. So is every submodule.
_LAZY_NAMES = {
    "load": "serialization",
    "save": "serialization",
    "use_deterministic_algorithms": "backends",
    "are_deterministic_algorithms_enabled": "backends",
    "get_float32_matmul_precision": "backends",
    "set_float32_matmul_precision": "backends",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rushlight import autograd as autograd
    from rushlight import backends as backends
    from rushlight import cuda as cuda
    from rushlight import distributed as distributed
    from rushlight import export as export
    from rushlight import fft as fft
    from rushlight import jit as jit
    from rushlight import linalg as linalg
    from rushlight import nn as nn
    from rushlight import optim as optim
    from rushlight import profiler as profiler
    from rushlight import random as random
    from rushlight import return_types as return_types
    from rushlight import safetensors as safetensors
    from rushlight import serialization as serialization
    from rushlight import special as special
    from rushlight import testing as testing
    from rushlight import utils as utils
    from rushlight.backends import (
        are_deterministic_algorithms_enabled as are_deterministic_algorithms_enabled,
    )
    from rushlight.backends import get_float32_matmul_precision as get_float32_matmul_precision
    from rushlight.backends import set_float32_matmul_precision as set_float32_matmul_precision
    from rushlight.backends import use_deterministic_algorithms as use_deterministic_algorithms
    from rushlight.serialization import load as load
    from rushlight.serialization import save as save
else:
    from rushlight._lazy import lazy_attributes as _lazy_attributes

    __getattr__ = _lazy_attributes(_sys.modules[__name__], _LAZY_NAMES)
