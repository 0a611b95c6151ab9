"""Multiple-hypothesis ball tracking, with possession, kick prediction and friction estimation."""
