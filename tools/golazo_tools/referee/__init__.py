"""The referee of simulated matches: rule checks, game control, and teleporting of the ball and robots."""
