"""Team behaviours. A play creates the roles for one game state, and a playbook selects the play."""
