"""Single-robot actions. A skill is a stateless function that returns the `Order` for one frame."""
