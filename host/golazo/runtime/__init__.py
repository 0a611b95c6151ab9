"""The real-time control loop, the team's supervisor and worker process, and their connections."""
