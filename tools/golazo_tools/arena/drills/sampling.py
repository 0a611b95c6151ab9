"""Random positions and headings for drills and tournament situations."""

import math
import random
from collections.abc import Iterator

from golazo.model.errors import UserError
from golazo.model.field import Field
from golazo.model.geometry import Vec

_MAX_ATTEMPTS = 100_000


def limit_attempts(field: Field) -> Iterator[int]:
    """Yield the attempts of a rejection sampler. Raise `UserError` if they are exhausted."""
    yield from range(_MAX_ATTEMPTS)
    raise create_fit_error(field)


def create_fit_error(field: Field) -> UserError:
    return UserError(
        f"the trial does not fit on {field.length:g} × {field.width:g} m: "
        "pass a larger --field-size or a lower --robot-count"
    )


def sample_position(rng: random.Random, field: Field, margin_m: float = 0.0) -> Vec:
    """Return a uniformly distributed position within the field lines, extended outward by `margin_m`."""
    max_x, max_y = field.half_length + margin_m, field.half_width + margin_m
    return Vec(rng.uniform(-max_x, max_x), rng.uniform(-max_y, max_y))


def sample_heading(rng: random.Random) -> float:
    return rng.uniform(-math.pi, math.pi)


def is_in_open_field(field: Field, position: Vec, clearance_m: float = 0.4) -> bool:
    """Return whether `position` is at least `clearance_m` from the field lines and both defense areas."""
    area_distance = min(field.get_distance_to_our_area(position), field.get_distance_to_their_area(position))
    return field.contains(position, -clearance_m) and area_distance > clearance_m


def sample_free_position(
    rng: random.Random, field: Field, occupied: list[Vec], clearance_m: float = 0.6
) -> Vec:
    """Return a position in the open field that is `clearance_m` from all of `occupied`, and append it."""
    for _ in limit_attempts(field):
        position = sample_position(rng, field)
        is_free = all(position.distance_to(other) > clearance_m for other in occupied)
        if is_free and is_in_open_field(field, position):
            occupied.append(position)
            break
    return position
