"""Drills on the live connections: real robots, virtual boards or a league simulator."""
