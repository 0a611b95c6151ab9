"""Fakes of the Nucleo's modules for MicroPython's Unix port. They run in one process per board."""
