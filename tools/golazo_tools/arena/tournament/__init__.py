"""Many matches, or many short situations, on all cores or on a cluster."""
