"""Physics at 1 kHz, cameras and radio, in the field frame. The entry point is `simulator.Simulator`."""
