"""The microcontroller-specific code. The rest of the firmware depends only on `interface`."""
