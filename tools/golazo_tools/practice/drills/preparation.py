"""The robots put the ball and themselves into a trial's initial state. A person helps where they cannot."""

import math
from collections.abc import Callable, Mapping
from functools import partial

from golazo.model.geometry import Vec, wrap_angle
from golazo.model.referee import Command
from golazo.model.rules import PLACEMENT_TIME_S, PLACEMENT_TOLERANCE_M
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.plays.strategies import load_strategy
from golazo_tools.arena.drills.observer import Steps
from golazo_tools.arena.drills.trial import Pose, TrialSetup
from golazo_tools.arena.rehearsal import OUR_COLOR, THEIR_COLOR
from golazo_tools.practice.drills.venue import Venue
from golazo_tools.practice.referee import WITHDRAWAL_DURATION_S

_MAX_SPEED_M_S = 1.5  # toward an initial position
_POSITION_TOLERANCE_M, _HEADING_TOLERANCE_RAD = 0.06, 0.15
_MAX_REST_SPEED_M_S = 0.1  # of a robot or the ball; above a tracker's noise
_REST_DURATION_S = 0.5  # which also lets a placer release the ball
_POSITIONING_TIMEOUT_S = 15.0
_MAX_BALL_DISPLACEMENT_M = 0.05  # while the robots take their positions
_BALL_RELATIVE_RANGE_M = 0.5  # a robot that starts this near to the ball keeps its offset from it
_MIN_BALL_DISTANCE_M = 0.25  # of a robot's centre, so that it does not touch the ball when it arrives
_MIN_MANUAL_DISPLACEMENT_M = 0.2  # from which a person is taken to have moved the ball
_PARKING_SPACING_M = 0.3


def prepare_trial(venue: Venue, setup: TrialSetup, feeder_id: int | None) -> Steps[None]:
    """Wait until the field matches `setup`, whose `ball` then becomes the measured position.

    The assistant `feeder_id` waits behind the ball. Assistants without a role park on a touch line.
    """
    while True:
        ball = yield from _place_ball(venue, setup, by_assistants=feeder_id is not None)
        poses = {
            robot_id: _follow_ball(pose, setup.ball, ball)
            for robot_id, pose in (setup.ours | setup.theirs).items()
        }
        if feeder_id is not None:
            position = ball.toward(setup.kick_target, -_MIN_BALL_DISTANCE_M)
            poses[feeder_id] = Pose(position, ball.angle_to(setup.kick_target))
        for index, robot_id in enumerate(sorted(set(venue.team.assistant_ids) - poses.keys()), start=1):
            x = index * _PARKING_SPACING_M - venue.field.half_length
            poses[robot_id] = Pose(Vec(x, -venue.field.half_width), math.pi / 2)
        yield from _position_robots(venue, poses)
        if (position_now := venue.ball) and position_now.distance_to(ball) < _MAX_BALL_DISPLACEMENT_M:
            setup.ball = position_now
            return


def _place_ball(venue: Venue, setup: TrialSetup, by_assistants: bool) -> Steps[Vec]:
    """Return the ball's position once it rests near `setup.ball`."""
    team, target = venue.team, setup.ball
    placer, other = team.our_strategy, team.assistant_strategy
    if by_assistants:
        placer, other = other, placer

    def is_placed() -> bool:
        ball = venue.ball
        return (
            ball is not None and ball.distance_to(target) < PLACEMENT_TOLERANCE_M and _is_ball_at_rest(venue)
        )

    while True:
        placer.current, other.current = load_strategy(), _hold_positions
        color = THEIR_COLOR if by_assistants else OUR_COLOR
        venue.issue_command(Command.BALL_PLACEMENT_BLUE.with_color(color), target)
        yield from _wait_until_stable(
            venue, lambda: is_placed() or not venue.is_ball_reachable, _REST_DURATION_S, PLACEMENT_TIME_S
        )
        if (ball := venue.ball) and is_placed():
            return ball
        yield from _wait_for_person(venue, target)


def _wait_for_person(venue: Venue, target: Vec) -> Steps[None]:
    """Halt the robots until the ball has been moved, and has rested on the field while the person leaves."""
    initial_position, has_moved = venue.ball, False

    def is_returned() -> bool:
        nonlocal has_moved
        ball = venue.ball
        if ball is None or initial_position is None:
            has_moved = True
        else:
            has_moved = has_moved or ball.distance_to(initial_position) > _MIN_MANUAL_DISPLACEMENT_M
        is_on_field = ball is not None and venue.field.contains(ball, PLACEMENT_TOLERANCE_M)
        is_at_target = ball is not None and ball.distance_to(target) < PLACEMENT_TOLERANCE_M
        return is_on_field and _is_ball_at_rest(venue) and (has_moved or is_at_target)

    venue.issue_command(Command.HALT)
    venue.request_ball(target)
    yield from _wait_until_stable(venue, is_returned, WITHDRAWAL_DURATION_S)
    venue.prompt = ""


def _position_robots(venue: Venue, poses: Mapping[int, Pose]) -> Steps[None]:
    def list_missing_ids() -> list[int]:
        return [robot_id for robot_id, pose in poses.items() if not _is_at_pose(venue, robot_id, pose)]

    venue.team.our_strategy.current = partial(_drive_to_poses, poses, False)
    venue.team.assistant_strategy.current = partial(_drive_to_poses, poses, True)
    venue.issue_command(Command.FORCE_START)
    prompt_time = venue.time + _POSITIONING_TIMEOUT_S
    while missing_ids := list_missing_ids():
        if venue.time > prompt_time:
            venue.prompt = (
                f"robot {missing_ids[0]} does not reach its start: halt the robots, and check it and its path"
            )
        yield
    venue.prompt = ""


def _wait_until_stable(
    venue: Venue, condition: Callable[[], bool], duration_s: float, timeout_s: float = math.inf
) -> Steps[None]:
    """Wait until `condition` has held for `duration_s` without interruption, or for `timeout_s`."""
    false_at, deadline = venue.time, venue.time + timeout_s
    while venue.time < min(false_at + duration_s, deadline):
        yield
        if not condition():
            false_at = venue.time


def _follow_ball(pose: Pose, planned_ball: Vec, ball: Vec) -> Pose:
    offset = pose.position - planned_ball
    if offset.length > _BALL_RELATIVE_RANGE_M:
        return pose
    return pose._replace(position=ball + offset.with_length(max(offset.length, _MIN_BALL_DISTANCE_M)))


def _is_ball_at_rest(venue: Venue) -> bool:
    return venue.ball_velocity.length < _MAX_REST_SPEED_M_S


def _is_at_pose(venue: Venue, robot_id: int, pose: Pose) -> bool:
    robot = venue.find_robot(robot_id)
    return (
        robot is not None
        and robot.position.distance_to(pose.position) < _POSITION_TOLERANCE_M
        and abs(wrap_angle(robot.heading - pose.heading)) < _HEADING_TOLERANCE_RAD
        and robot.velocity.length < _MAX_REST_SPEED_M_S
    )


def _hold_positions(world: World, settings: Settings) -> dict[int, Order]:
    """Unlike a robot without an order, one with this order leaves the placement corridor."""
    return {robot.id: Order(robot.position, robot.heading) for robot in world.ours.values()}


def _drive_to_poses(
    poses: Mapping[int, Pose], is_flipped: bool, world: World, settings: Settings
) -> dict[int, Order]:
    """`is_flipped` is True for the assistants, whose frame is the trial's rotated by 180°."""
    return {
        robot_id: Order(
            -position if is_flipped else position,
            wrap_angle(heading + math.pi * is_flipped),
            max_speed=_MAX_SPEED_M_S,
        )
        for robot_id, (position, heading) in poses.items()
        if robot_id in world.ours
    }
