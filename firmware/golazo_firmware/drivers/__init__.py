"""The radio and USB drivers, shared by the robots and the base station."""
