"""CUDA devices: their properties, streams, events and memory."""

from rushlight import random as _random
from rushlight._C import OutOfMemoryError as OutOfMemoryError
from rushlight.cuda.devices import *  # noqa: F403
from rushlight.cuda.memory import *  # noqa: F403
from rushlight.cuda.streams import *  # noqa: F403


def manual_seed(seed: int) -> None:
    """Seeds random numbers on CUDA devices, which are keyed from the default generator."""
    if is_available():  # noqa: F405
        _random.manual_seed(seed)


manual_seed_all = manual_seed
