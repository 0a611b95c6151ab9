"""The viewer: a server that decodes protocols and logs and holds the state, and a thin page in web/."""
