"""Simulated play: matches, scenes, drills and tournaments."""
