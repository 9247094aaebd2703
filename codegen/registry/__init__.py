"""Reads registry files into a checked, frozen model."""
