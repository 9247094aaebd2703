"""Writes scikit-learn's 8x8 handwritten digits as JSON, for the page to train on."""

import json
import sys
from pathlib import Path

from sklearn.datasets import load_digits

images, labels = load_digits(return_X_y=True)
digits = {"images": images.astype(int).tolist(), "labels": labels.tolist()}
Path(sys.argv[1]).write_text(json.dumps(digits, separators=(",", ":")))
