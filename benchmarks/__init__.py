"""Rushlight beside PyTorch and NumPy, in one run: `make bench`."""
