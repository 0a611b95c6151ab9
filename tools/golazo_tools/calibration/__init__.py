"""`golazo calibrate`: procedures that measure kickers and latency, and the store of their results."""
