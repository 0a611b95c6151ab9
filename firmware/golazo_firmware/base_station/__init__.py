"""The base station firmware."""
