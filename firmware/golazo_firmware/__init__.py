"""MicroPython firmware for the robots and the base station."""
