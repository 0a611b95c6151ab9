"""Robot diagnostics between matches: status, manual control, parameters and the self-test."""
