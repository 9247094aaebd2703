"""Linear algebra."""

from rushlight._C import LinAlgError as LinAlgError
from rushlight._C.linalg import *  # noqa: F403
