"""Times every op of the registry beside PyTorch, NumPy and JAX."""
