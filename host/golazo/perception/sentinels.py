"""Values for absent times and indices in kernel records, which cannot hold None."""

NEVER = -1e18  # s; precedes any time and, unlike infinity, can be subtracted from itself
NO_ROBOT = -1  # track index
NO_DETECTION = -1  # row index
