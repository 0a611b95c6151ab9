"""Fakes of the modules of MicroPython's mimxrt port, as built for the Teensy 4.1."""
