"""The criteria for receiving and redirecting a ball."""

from golazo.model.geometry import wrap_angle
from golazo_tools.arena.conditions import is_ball_at_dribbler
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.referee.kicks import is_kick
from golazo_tools.referee.touches import Touch

MAX_REBOUND_GAP_M = 0.1  # from hull to ball; an opponent can take a ball that is farther away
_CONTROL_TIMEOUT_S = 0.5  # from the first touch, within which the ball must be at the dribbler
_MAX_DRIBBLER_BEARING_RAD = 0.6  # of the ball from the heading; beyond it the ball hits the hull


def find_reception_failure(observer: TrialObserver, touch: Touch) -> Steps[str]:
    """Follow the ball after the first `touch`. Return an empty string if it is trapped or kicked on."""
    robot_id = touch.robot.id

    def is_controlled() -> bool:
        robot = observer.find_robot(robot_id)
        is_trapped = robot and is_ball_at_dribbler(robot, observer.ball, observer.ball_velocity)
        return bool(is_trapped) or is_redirected(observer, touch)

    def has_bounced() -> bool:
        return observer.compute_ball_gap(robot_id) > MAX_REBOUND_GAP_M

    yield from observer.wait_until(lambda: is_controlled() or has_bounced(), _CONTROL_TIMEOUT_S)
    if is_controlled():
        return ""
    return "bounced off the receiver" if has_bounced() else "not under control"


def is_redirected(observer: TrialObserver, touch: Touch) -> bool:
    """Return whether `touch` was at the dribbler, and the ball now leaves it as after a kick."""
    bearing = wrap_angle(touch.robot.position.angle_to(touch.location) - touch.robot.heading)
    return abs(bearing) < _MAX_DRIBBLER_BEARING_RAD and is_kick(touch, observer.ball_velocity)
