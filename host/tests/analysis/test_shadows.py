import math

import numpy as np
import pytest
import shapely

from golazo.analysis.shadows import compute_shadow_segments
from golazo.model.geometry import Vec

GOAL = Vec(6.0, -0.9), Vec(6.0, 0.9)


def create_casters(*centers, radius=0.09, sweep=(0.0, 0.0)):
    return np.array([(x, y, radius, *sweep) for x, y in centers]).reshape(-1, 5)


def compute_reference_shadow(source, start, end, bodies):
    """Return the shadowed part of the segment. A shadow is the convex hull of a body and a scaled copy."""
    scaled_bodies = [shapely.affinity.scale(body, 500, 500, origin=(*source,)) for body in bodies]
    shadow = shapely.union_all(
        [(body | copy).convex_hull for body, copy in zip(bodies, scaled_bodies, strict=True)]
    )
    return shadow & shapely.LineString([(*start,), (*end,)])


@pytest.mark.parametrize("seed", range(60))
def test_shadow_segments_match_shapely_reference(seed):
    rng = np.random.default_rng(seed)
    source, start, end = (Vec(*point) for point in rng.uniform(-3, 3, (3, 2)).tolist())
    is_moving = rng.integers(0, 2, (8, 1))
    casters = np.hstack(
        [
            rng.uniform(-3, 3, (8, 2)),
            rng.uniform(0.05, 0.4, (8, 1)),
            is_moving * rng.uniform(-0.5, 0.5, (8, 2)),
        ]
    )
    bodies = [
        shapely.LineString([(x, y), (x + dx, y + dy)]).buffer(r, quad_segs=128) for x, y, r, dx, dy in casters
    ]
    # A caster that intersects the target's line casts a full shadow, so that a keeper on that line counts.
    line = shapely.LineString([(*start.toward(end, -99),), (*start.toward(end, 99),)])
    inclusion_mask = [
        not body.intersects(line) and not body.intersects(shapely.Point(*source)) for body in bodies
    ]

    actual = compute_shadow_segments(source, start, end, casters[inclusion_mask])

    expected = compute_reference_shadow(
        source,
        start,
        end,
        [body for body, is_included in zip(bodies, inclusion_mask, strict=True) if is_included],
    )
    assert sum(a.distance_to(b) for a, b in actual) == pytest.approx(expected.length, abs=2e-3)
    assert all(expected.distance(shapely.Point(*(a + b) * 0.5)) < 1e-3 for a, b in actual)


def test_overlapping_shadows_merge():
    assert len(compute_shadow_segments(Vec(2.0, 0.0), *GOAL, create_casters((4, 0.0), (5, 0.1)))) == 1


def test_casters_behind_source_or_target_cast_no_shadow():
    assert compute_shadow_segments(Vec(2.0, 0.0), *GOAL, create_casters((1.5, 0), (6.2, 0))) == []


def test_caster_on_target_line_casts_full_width_shadow():
    [(low, high)] = compute_shadow_segments(Vec(2.0, 0.0), *GOAL, create_casters((6, 0)))
    assert high.y - low.y == pytest.approx(2 * 4 * math.tan(math.asin(0.09 / 4)))
