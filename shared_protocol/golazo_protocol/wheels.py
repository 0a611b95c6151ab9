"""The wheel count. Wheels are indexed counter-clockwise from the front left."""

WHEELS = 4
