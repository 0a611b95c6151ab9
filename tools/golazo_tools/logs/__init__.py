"""Analysis of recorded matches: `log info`, `log export` and `log report`."""
