"""Text formatting of game events."""

from golazo.model.events import GameEvent


def format_event(event: GameEvent) -> str:
    """Return `event` as one line of text, such as "bot crash unique by blue 3 at (1.20, -0.40)"."""
    words = [event.type.name.lower().replace("_", " ")]
    if event.by_team is not None:
        words.append(f"by {event.by_team.label}")
        if event.by_robot is not None and event.details.get("kicking_team", event.by_team) is event.by_team:
            words.append(str(event.by_robot))
    if event.location is not None:
        words.append(f"at ({event.location.x:.2f}, {event.location.y:.2f})")
    reason = event.details.get("reason") or event.details.get("message")
    return " ".join(words) + (f": {reason}" if reason else "")
