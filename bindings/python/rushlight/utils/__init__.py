"""Utilities. Each submodule is imported when first used."""

import sys as _sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rushlight.utils import data as data
    from rushlight.utils import dlpack as dlpack
    from rushlight.utils import hooks as hooks
else:
    from rushlight._lazy import lazy_attributes as _lazy_attributes

    __getattr__ = _lazy_attributes(_sys.modules[__name__], {})
