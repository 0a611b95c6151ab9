from hypothesis import given
from hypothesis import strategies as st

from golazo.model.field import FIELD_A, FIELD_B
from golazo.model.geometry import Vec
from golazo_tools.referee.restart_positions import (
    get_free_kick_position,
    is_ball_in_position,
    is_ball_unreachable,
)


@given(st.sampled_from([FIELD_A, FIELD_B]), st.builds(Vec, st.floats(-7, 7), st.floats(-6, 6)))
def test_free_kick_position_is_legal_and_idempotent(field, point):
    position = get_free_kick_position(field, point)
    assert field.contains(position, -0.2 + 1e-9)
    assert (
        min(field.get_distance_to_our_area(position), field.get_distance_to_their_area(position)) >= 1 - 1e-9
    )
    assert get_free_kick_position(field, position).distance_to(position) < 1e-9
    assert is_ball_in_position(field, position, position)


def test_ball_is_reachable_at_walls_and_unreachable_in_corners():
    wall_positions = [(0, 4.77), (6.57, 3), (6.1, 0)]
    corner_positions = [(6.57, 4.77), (-6.57, 0.95), (6.15, 0.87), (6.4, 0), (0, 5)]
    assert not any(is_ball_unreachable(FIELD_A, Vec(*position)) for position in wall_positions)
    assert all(is_ball_unreachable(FIELD_A, Vec(*position)) for position in corner_positions)
