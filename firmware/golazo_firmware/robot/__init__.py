"""The robot firmware."""
