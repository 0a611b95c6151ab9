"""Communication with real robots, through the serial port of a base station or of one robot."""
