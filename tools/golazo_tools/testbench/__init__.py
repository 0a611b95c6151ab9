"""Virtual boards: the firmware image in real MicroPython, connected to the simulator."""
