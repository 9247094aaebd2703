"""Sharing tensors through DLPack."""

from rushlight._interchange import from_dlpack as from_dlpack
from rushlight._interchange import to_dlpack as to_dlpack
