"""The record types of the motion kernels. Each class defines one row of a NumPy record array.

Points and vectors are complex numbers in the team's frame. Units are metres, seconds and radians.
"""

import math
from collections.abc import MutableSequence
from typing import Annotated, Any

import numpy as np

from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.structs import RecordCodec

STEP_S = 0.1  # between predicted positions
STEP_COUNT = 22  # of the prediction horizon
_MAX_ZONE_COUNT = 64 + 2 * ROBOT_ID_COUNT  # the rules' zones, some of them twice, and parked robots

type PointArray = np.ndarray[Any, np.dtype[np.complex128]]
type Trajectory = Annotated[PointArray, complex, (STEP_COUNT + 1,)]


class KeepOutZone:
    """A region closed to a robot's center: the points within `radius` of a box, segment or point."""

    center: complex
    axis: complex  # unit vector along the box's length
    half_length: float
    half_width: float
    radius: float
    zone_type: int  # one bit of `ConstrainedRequest.closed_zone_mask`


class ZoneSet:
    """A stack of keep-out zones: the first `count` of `items`."""

    count: int
    items: Annotated[MutableSequence[KeepOutZone], KeepOutZone, (_MAX_ZONE_COUNT,)]


class OrderRecord:
    """The id of one of our robots, and the fields of its `Order`."""

    id: int
    target: complex
    target_velocity: complex
    heading: float
    max_speed: float
    max_acceleration: float
    max_spin: float
    ball_clearance: float
    kick_speed: float
    dribble: float
    is_absent: bool  # the robot has no order
    allows_ball_contact: bool  # `Order.ball_clearance` is None
    contests: bool
    takes_restart: bool
    chip: bool


ORDER_CODEC = RecordCodec(OrderRecord)
ORDER_DTYPE = ORDER_CODEC.dtype


class CommandRecord:
    """The fields of a `RobotCommand`, in the same order."""

    id: int
    forward: float
    left: float
    spin: float
    kick_speed: float
    chip: bool
    dribble: float
    discharge: bool


class ConstrainedRequest:
    """An `Order` after the rules and the settings' limits have been applied."""

    id: int
    target: complex
    target_velocity: complex
    heading: float
    max_speed: float
    max_acceleration: float
    max_spin: float
    min_ball_distance: float  # between centers; 0 allows contact
    closed_zone_mask: int  # zone types that the robot must not enter
    transit_zone_mask: int  # zone types that the robot may cross but not stop in
    is_idle: bool
    is_contesting: bool
    is_dribbling: bool
    has_ball: bool
    has_thermal_reserve: bool  # the robot plays the ball or is the keeper
    must_avoid_ball: bool  # even if the robot has to leave its target


class ControllerState:
    """The persistent state of one robot: a noise-free reference, and the PID controller that tracks it."""

    updated_at: float = -math.inf
    position: complex  # of the reference, like the next three fields
    velocity: complex
    heading: float
    angular_velocity: float
    goal: complex  # the target, projected to a legal and unoccupied position
    detour_velocity: complex  # held for `detour_duration` before following the path to the goal
    detour_duration: float
    emergency_remaining: float  # s for which thermal derating and the order's acceleration limit are ignored
    sample_count: int  # the index in the detour sequence, which continues across frames
    commanded_velocity: complex  # the latest command
    commanded_angular_velocity: float
    velocity_correction: complex  # the filtered PID output
    angular_correction: float
    position_integral: complex
    heading_integral: float
    target: complex  # the previous output of the target filter, like the next two fields
    target_velocity: complex
    target_heading: float
    thermal_load: float  # defined in `thermal_limit`
    filtered_error: complex  # commanded minus measured velocity, low-pass filtered
    stall_duration: float  # s
    backoff_remaining: float  # s
    backoff_target: complex
    planned_offsets: Trajectory  # the plan, relative to `position`
    is_plan_safe: bool  # a plan exists, and has no imminent collision
    interval_index: int  # of the schedule in `replanning`
    planned_at: float  # when the plan was selected; the next two fields are from that time
    planned_goal: complex
    planned_ball_velocity: complex


class Obstacle:
    """A robot to avoid."""

    velocity: complex
    margin_m: float  # added to its radius for position uncertainty
    is_opponent: bool
    is_parked: bool  # predicted to be stationary
    positions: Trajectory  # predicted


class DynamicObstacles:
    """The predicted robots and ball, for the robot in row `own_row`."""

    count: int
    robots: Annotated[MutableSequence[Obstacle], Obstacle, (2 * ROBOT_ID_COUNT,)]  # ours, then the opponents
    own_row: int
    ball_positions: Trajectory
    ball_velocity: complex
    is_ball_at_rest: bool  # if so, the ball is a keep-out zone and not a dynamic obstacle
