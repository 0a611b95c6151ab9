"""One moment of a match, from which a scenario test or a simulation starts."""
