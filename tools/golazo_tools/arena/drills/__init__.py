"""Seeded trials of one skill, played by the team's own code. Their evaluation needs only snapshots."""
