"""RoboViz's drawing protocol: reception, parsing, double buffering and history."""
