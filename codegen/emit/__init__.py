"""One module per target. Each has `emit(registry)`, which returns its files."""
