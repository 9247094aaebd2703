"""The default random generator."""

from rushlight._C import Generator, Tensor, default_generator

__all__ = ["get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]


def manual_seed(seed: int) -> Generator:
    """Seeds the default generator, and returns it."""
    return default_generator.manual_seed(int(seed))


def seed() -> int:
    """Seeds the default generator from the system's entropy, and returns the seed."""
    return default_generator.seed()


def initial_seed() -> int:
    """The default generator's latest seed."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The default generator's state, as a uint8 tensor."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Restores a state from `get_rng_state`."""
    default_generator.set_state(new_state)
