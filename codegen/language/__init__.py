"""Compiles the registry's expressions on whole tensors, shapes and numbers to C++."""
