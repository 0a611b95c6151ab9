"""Motion control: converts each robot's `Order` into a velocity command."""
