"""Everything around the team: simulator, referee, viewer, bench and command line."""
