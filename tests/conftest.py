"""Makes the tests, and the processes that they start, import the package that `make build` made."""

import os
import sys
from pathlib import Path

PACKAGES = str(Path(__file__).parents[1] / os.environ.get("BUILD", "build") / "python")

# Hugging Face's client fails with an OverflowError if this is set to a very large value.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"
sys.path.insert(0, PACKAGES)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [PACKAGES, os.environ.get("PYTHONPATH")]))
