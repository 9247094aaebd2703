"""Reads the layers, losses and optimisers in layers/, and translates their code."""
