"""The condition of each robot's motors, battery, kicker and radio, from recorded telemetry."""
