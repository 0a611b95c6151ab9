"""Generates drawings for the benchmarks."""

import random

from golazo import draw


def draw_mixed_shapes(count: int, set_count: int, seed: str) -> None:
    """Draw `count` items in `set_count` sets at random positions, cycling through five shapes and text."""
    rng = random.Random(seed)
    for index in range(count):
        name, (x, y) = f"set{index % set_count}", (rng.uniform(-6, 6), rng.uniform(-4, 4))
        match index % 6:
            case 0:
                draw.circle(name, (x, y), 0.05)
            case 1:
                draw.line(name, (x, y), (x + 0.1, y, 0.1))
            case 2:
                draw.point(name, (x, y), size=3)
            case 3:
                draw.sphere(name, (x, y), 0.02)
            case 4:
                draw.polygon(name, [(x, y), (x + 0.1, y), (x + 0.1, y + 0.1), (x, y + 0.1)])
            case _:
                draw.text(name, (x, y), "striker")
