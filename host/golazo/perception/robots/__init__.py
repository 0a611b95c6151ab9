"""Robot tracking: data association, Kalman filters, command history and feedback checks."""
