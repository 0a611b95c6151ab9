"""The straight lane along which a robot kicks, and the positions from which the ball stays in the area."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from golazo.model.area import Area, get_wall_area
from golazo.model.ball_model import CHIP_ANGLE_RAD, GRAVITY_M_S2, BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.field import Field
from golazo.model.geometry import Vec, clamp

_MAX_WALL_GAP_M = 0.35  # a wall this near beyond the area is used: only the boundary strip lies between
_FLUSH_WALL_GAP_M = 0.03  # a ball at a nearer wall is still inside the area
_GOAL_CLEARANCE_M = 0.5  # from a post to a lane that ends at the wall beside the goal
_ROBOT_CLEARANCE_M = 0.45  # from the lane's end to a ball that a robot can drive around
_PARKING_INSET_M, _PARKING_SPACING_M = 0.25, 0.35
_MAX_LATERAL_OFFSET_M = 0.3  # of a kick from the lane's centre line
_WALL_HEIGHT_M = 0.07  # the highest hop that the league's 0.1 m wall stops reliably
_RUN_DURATION_S = 0.21  # of free motion before a wall, which the measurement needs
_WALL_DISTANCE_TOLERANCE = 1.35  # a kick from farther away takes longer to return
_MIN_WALL_RESTITUTION = 0.4
_REST_TIME_S = 60.0
_MAX_HOP_COUNT = 20


class Shot(NamedTuple):
    origin: Vec
    direction: Vec
    wall_distance: float  # m from `origin`, or to the area's side if there is no wall


class KickRange(NamedTuple):
    """The speeds in m/s between which a kick is expected."""

    min_speed: float
    max_speed: float
    is_chip: bool


@dataclass(frozen=True)
class Lane:
    """It runs from `center` by `half_length` in both directions of the unit vector `axis`."""

    center: Vec
    axis: Vec
    half_length: float
    half_width: float
    wall_gaps: tuple[float, float]  # from the ends at -`axis` and +`axis` to a wall; infinite without one

    def translate(self, offset: Vec) -> Lane:
        return replace(self, center=self.center + offset)

    def plan_shot(self, ball: Vec, heading: float, kick: KickRange, model: BallModel) -> Shot | None:
        """Return the safe shot that is quickest to reach for `ball` and a robot's `heading`, if any."""
        left = Vec(-self.axis.y, self.axis.x)
        max_offset = min(_MAX_LATERAL_OFFSET_M, self.half_width / 4)
        line_center = self.center + left * clamp((ball - self.center).dot(left), -max_offset, max_offset)
        shots = []
        for direction, gap in zip((-self.axis, self.axis), self.wall_gaps, strict=True):
            end = line_center + direction * self.half_length
            for min_distance, max_distance in _iterate_safe_distances(kick, gap, model):
                min_distance = max(min_distance, _ROBOT_CLEARANCE_M)
                max_distance = min(max_distance, 2 * self.half_length - _ROBOT_CLEARANCE_M)
                if min_distance <= max_distance:
                    distance = clamp((end - ball).dot(direction), min_distance, max_distance)
                    wall_distance = distance + (gap if gap < math.inf else 0.0)
                    shots.append(Shot(end - direction * distance, direction, wall_distance))

        def estimate_cost(shot: Shot) -> float:
            """Return the metres to carry the ball, with a half turn as 1 m, and a fraction of its run."""
            turn = (1 - shot.direction.dot(Vec.polar(heading))) / 2
            return shot.origin.distance_to(ball) + turn + 0.5 * shot.wall_distance * (not kick.is_chip)

        return min(shots, key=estimate_cost, default=None)

    def get_parking_position(self, index: int) -> Vec:
        """Return the position of idle robot `index`, in a row along a side of the area."""
        left = Vec(-self.axis.y, self.axis.x)
        slot_count = max(1, int(2 * (self.half_length - _ROBOT_CLEARANCE_M) / _PARKING_SPACING_M))
        row, slot = divmod(index, slot_count)
        along = _PARKING_SPACING_M * ((slot + 1) // 2) * (1 - 2 * (slot % 2))
        return (
            self.center
            + self.axis * along
            + left * (self.half_width - _PARKING_INSET_M) * (1 - 2 * (row % 2))
        )


def find_lane(field: Field, area: Area) -> Lane:
    """Return the lane through the centre of `area` that ends at more walls, or else the longer one."""
    walls = get_wall_area(field)
    area = area.intersect(walls)
    gaps = [abs(wall - side) for wall, side in zip(walls, area, strict=True)]
    gaps = [gap if gap <= _MAX_WALL_GAP_M else math.inf for gap in gaps]
    inner = area.intersect(walls._replace(x_min=-field.half_length, x_max=field.half_length))
    across = Lane(inner.center, Vec(0.0, 1.0), inner.size.y / 2, inner.size.x / 2, (gaps[1], gaps[3]))
    if abs(area.center.y) < field.goal_width / 2 + _GOAL_CLEARANCE_M:  # a goal would trap the ball
        area, gaps = inner, [math.inf] * len(gaps)
    along = Lane(area.center, Vec(1.0, 0.0), area.size.x / 2, area.size.y / 2, (gaps[0], gaps[2]))

    def rank_lane(lane: Lane) -> tuple[bool, bool, float]:
        is_long = lane.half_length > 3 * _ROBOT_CLEARANCE_M
        return is_long, min(lane.wall_gaps) < math.inf, lane.half_length

    return max(across, along, key=rank_lane)


def _iterate_safe_distances(
    kick: KickRange, wall_gap: float, model: BallModel
) -> Iterator[tuple[float, float]]:
    """Yield the intervals of distance to the lane's end from which the ball comes to rest in the area."""
    angle = CHIP_ANGLE_RAD * kick.is_chip
    vx, vz = kick.max_speed * math.cos(angle), kick.max_speed * math.sin(angle)
    start = BallState(0.0, 0.0, vx=vx, vz=vz, rolling_transition_speed=model.rolling_speed_fraction * vx)
    yield predict_ball_state(start, model, _REST_TIME_S)[0] + _ROBOT_CLEARANCE_M / 2, math.inf
    if kick.is_chip:
        if wall_gap < _FLUSH_WALL_GAP_M:
            yield _compute_high_hop_distance(start, model), math.inf
    elif wall_gap < math.inf:
        distance = max(_ROBOT_CLEARANCE_M, _RUN_DURATION_S * kick.max_speed)
        max_distance = _WALL_DISTANCE_TOLERANCE * max(distance, wall_gap + _ROBOT_CLEARANCE_M)
        rolling_speed = model.rolling_speed_fraction * kick.min_speed
        roll_distance = rolling_speed**2 / (2 * model.roll_deceleration) - max_distance
        if wall_gap < _FLUSH_WALL_GAP_M or _MIN_WALL_RESTITUTION**2 * roll_distance > 1.5 * wall_gap:
            yield distance - wall_gap, max_distance - wall_gap


def _compute_high_hop_distance(start: BallState, model: BallModel) -> float:
    """Return the metres that a chip covers in the hops that could clear a wall, and in at least two."""
    distance, vx, vz, hop_count = 0.0, start.vx, start.vz, 0
    while hop_count < 2 or (vz**2 > 2 * GRAVITY_M_S2 * _WALL_HEIGHT_M and hop_count < _MAX_HOP_COUNT):
        distance += 2 * vx * vz / GRAVITY_M_S2
        vx *= model.later_hop_damping if hop_count else model.first_hop_damping
        vz, hop_count = vz * model.vertical_damping, hop_count + 1
    return distance
