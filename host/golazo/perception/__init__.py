"""Estimates the `World` from camera frames, referee messages and robot feedback."""
