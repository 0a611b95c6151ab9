"""Analysis of the world state: computed once per frame, and shared by all roles."""
