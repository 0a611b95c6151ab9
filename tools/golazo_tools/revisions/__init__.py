"""Other commits of the repository: their extracted source, and their team in a subprocess."""
