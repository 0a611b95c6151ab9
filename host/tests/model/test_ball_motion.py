import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo.model.ball_model import CHIP_ANGLE_RAD, BallModel, BallState
from golazo.model.ball_motion import (
    compute_ball_travel_time,
    compute_chip_speed,
    compute_kick_speed,
    predict_ball_state,
    predict_ground_motion,
)

MODEL = BallModel()


@given(distance=st.floats(0.1, 12), arrival=st.floats(0.1, 5))
def test_a_pass_arrives_at_the_speed_asked_for(distance, arrival):
    speed = compute_kick_speed(distance, arrival, MODEL)
    rolling_transition_speed = speed * MODEL.rolling_speed_fraction
    time = compute_ball_travel_time(speed, rolling_transition_speed, MODEL, distance)
    assert predict_ground_motion(speed, rolling_transition_speed, MODEL, time) == pytest.approx(
        (distance, arrival)
    )


def test_a_ball_that_stops_short_never_arrives():
    assert compute_ball_travel_time(1.0, math.inf, MODEL, 1.2) == math.inf


@given(distance=st.floats(0.5, 4))
def test_a_chip_lands_where_it_was_aimed(distance):
    speed = compute_chip_speed(distance)
    ball = BallState(0.0, 0.0, vx=speed * math.cos(CHIP_ANGLE_RAD), vz=speed * math.sin(CHIP_ANGLE_RAD))
    landed = BallState(*predict_ball_state(ball, MODEL, distance / ball.vx))
    assert (landed.x, landed.z) == pytest.approx((distance, 0), abs=1e-6)


@given(vx=st.floats(-6, 6), vz=st.floats(0, 4), first=st.floats(0, 2), second=st.floats(0, 2))
def test_predicting_in_two_steps_equals_one(vx, vz, first, second):
    ball = BallState(1.0, 2.0, vx=vx, vy=1.0, vz=vz, rolling_transition_speed=2.0)
    halfway = BallState(*predict_ball_state(ball, MODEL, first))
    assert predict_ball_state(halfway, MODEL, second)[:5] == pytest.approx(
        predict_ball_state(ball, MODEL, first + second)[:5]
    )
