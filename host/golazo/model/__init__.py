"""Domain types that every layer shares. Units are metres, seconds and radians."""
