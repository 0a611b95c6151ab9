"""Offline processing of a log: rerunning the team, and exporting tracks."""
