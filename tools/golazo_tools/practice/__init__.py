"""Practice without a game controller: `golazo play --practice`."""
