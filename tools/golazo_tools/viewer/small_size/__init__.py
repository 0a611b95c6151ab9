"""The Small Size League: a match as a stream of log records, live or from a file."""
