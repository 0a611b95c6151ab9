"""Ball touch detection. An impact is shorter than a frame, so it is inferred from the velocity change."""

import math
from dataclasses import dataclass

from golazo.model.ball_model import BallState
from golazo.model.geometry import ZERO, Vec
from golazo.model.rules import BALL_RADIUS_M, ROBOT_HEIGHT_M, ROBOT_RADIUS_M
from golazo_tools.referee.robots import RobotSnapshot, RobotTable

MAX_CONTACT_GAP_M = 0.008  # a tracker cannot distinguish a smaller gap from contact
MAX_DRIBBLE_RELATIVE_SPEED_M_S = 0.5  # a faster ball with unchanged velocity is only passing the robot
MAX_BALL_DECELERATION_M_S2 = 5.0  # an upper bound for any carpet
VELOCITY_NOISE_M_S = 0.03
MAX_ROBOT_SPEED_M_S = 4.0
# A tracker reports an impact some frames late, so a large velocity change without contact is attributed
# to the last near miss.
MIN_DELAYED_IMPACT_M_S = 0.5
NEAR_MISS_GAP_M = 0.04
NEAR_MISS_TIMEOUT_S = 0.12


@dataclass(slots=True)
class Touch:
    """One contact of a robot with the ball."""

    time: float
    robot: RobotSnapshot
    location: Vec  # of the ball
    arrival_speed: float  # of the ball
    gap: float


class TouchDetector:
    """Detects ball touches from consecutive frames."""

    def __init__(self) -> None:
        self.current: list[Touch] = []  # the touches since the previous frame, in chronological order
        self.last: Touch | None = None
        # the robots that were within range of the ball in this frame
        self.nearby_robots: list[RobotSnapshot] = []
        self._near_miss: Touch | None = None

    def detect_touches(
        self,
        timestamp: float,
        dt: float,
        previous_ball: BallState | None,
        ball: BallState | None,
        robots: RobotTable,
    ) -> None:
        """Update `current`, `last` and `nearby_robots` for a frame of `dt` seconds ending at `timestamp`."""
        self.current, self.nearby_robots = [], []
        if previous_ball is None or ball is None:
            return
        position, velocity, previous_velocity = (
            Vec(ball.x, ball.y),
            Vec(ball.vx, ball.vy),
            Vec(previous_ball.vx, previous_ball.vy),
        )
        velocity_change = velocity.distance_to(previous_velocity) - MAX_BALL_DECELERATION_M_S2 * dt
        if min(previous_ball.z, ball.z) <= ROBOT_HEIGHT_M:
            max_travel = (max(velocity.length, previous_velocity.length) + MAX_ROBOT_SPEED_M_S) * dt
            self.nearby_robots = robots.select_near_point(
                position, ROBOT_RADIUS_M + BALL_RADIUS_M + NEAR_MISS_GAP_M + max_travel
            )
        if len(self.nearby_robots) > 1:
            self.nearby_robots.sort(key=lambda robot: -robot.compute_ball_gap(position - robot.position))
        for robot in self.nearby_robots:
            gap = robot.compute_ball_gap(position - robot.position)
            if (
                gap < MAX_CONTACT_GAP_M
                and velocity.distance_to(robot.velocity) < MAX_DRIBBLE_RELATIVE_SPEED_M_S
            ):
                self.current.append(Touch(timestamp, robot, position, previous_velocity.length, gap))
                continue
            approach = _compute_closest_approach(timestamp, dt, previous_ball, robot)
            if velocity_change > VELOCITY_NOISE_M_S and min(gap, approach.gap) < MAX_CONTACT_GAP_M:
                self.current.append(approach)
            elif approach.gap < NEAR_MISS_GAP_M:
                self._record_near_miss(approach)
        if (
            not self.current
            and velocity_change > MIN_DELAYED_IMPACT_M_S
            and self._near_miss
            and not _has_ball_landed(previous_ball, ball)
        ):
            self.current = [self._near_miss] if timestamp - self._near_miss.time < NEAR_MISS_TIMEOUT_S else []
        if self.current:
            self.last = self._near_miss = self.current[-1]

    def _record_near_miss(self, approach: Touch) -> None:
        """Store `approach`, unless the stored near miss is recent, closer and by the same robot."""
        previous = self._near_miss
        is_same_robot = previous and previous.robot.key == approach.robot.key
        if not (
            previous
            and is_same_robot
            and previous.gap < approach.gap
            and approach.time - previous.time < NEAR_MISS_TIMEOUT_S
        ):
            self._near_miss = approach


def _compute_closest_approach(
    timestamp: float, dt: float, previous_ball: BallState, robot: RobotSnapshot
) -> Touch:
    """Return the ball's closest approach to `robot` in the last `dt` seconds, at its previous velocity."""
    origin, velocity = Vec(previous_ball.x, previous_ball.y), Vec(previous_ball.vx, previous_ball.vy)
    start = origin - (robot.position - robot.velocity * dt)
    nearest = ZERO.project_onto_segment(start, start + (velocity - robot.velocity) * dt)
    relative_speed = velocity.distance_to(robot.velocity)
    delay = (
        start.distance_to(nearest) / relative_speed
        if relative_speed > MAX_DRIBBLE_RELATIVE_SPEED_M_S
        else 0.0
    )
    location = origin + velocity * delay
    return Touch(timestamp - dt + delay, robot, location, velocity.length, robot.compute_ball_gap(nearest))


def _has_ball_landed(previous_ball: BallState, ball: BallState) -> bool:
    is_slower = math.hypot(ball.vx, ball.vy) < math.hypot(previous_ball.vx, previous_ball.vy)
    return previous_ball.vz < 0 <= ball.vz and is_slower
