"""Single-robot behaviours. A tactic is a callable `(Situation, Robot) -> Order`, and may keep state."""
