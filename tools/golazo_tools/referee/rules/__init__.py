"""The rules that can be checked from positions and velocities, grouped by subject."""
