"""Sampling-based avoidance of moving obstacles.

A plan holds a detour velocity for some time and then follows the path. It is simulated against the obstacle
predictions, and costs its duration plus a proximity penalty. Each selection compares the previous plan with
new samples from a deterministic sequence.
"""

import math

from golazo.model.jit import subkernel
from golazo.model.rules import CRASH_SPEED_M_S, ROBOT_RADIUS_M
from golazo.model.vector_math import clamp, dot, find_nearest_fraction, limit_norm, norm, normalize, polar
from golazo.motion.obstacle_prediction import AIRBORNE_POSITION
from golazo.motion.path_following import (
    PlannedPath,
    advance_waypoint,
    compute_detour_velocity,
    compute_path_velocity,
    compute_remaining_length,
    get_limits,
    predict_waypoint,
    step_velocity,
)
from golazo.motion.records import (
    STEP_COUNT,
    STEP_S,
    ConstrainedRequest,
    ControllerState,
    DynamicObstacles,
    PointArray,
)
from golazo.motion.trajectory import estimate_time_to_rest

CONTACT_DISTANCE_M = 2 * ROBOT_RADIUS_M  # between the centers of two robots

# Margins between hulls.
_MARGIN_AT_REST_M = 0.004  # nearly zero, so that defenders can form a wall
_MARGIN_PER_SPEED_S = 0.05  # times the relative speed
_SWERVE_MARGIN_S = 0.08  # times our speed, for a moving opponent that may change direction
_FULL_SWERVE_SPEED_M_S = 1.0  # a slower opponent gets that fraction of the swerve margin
_MAX_BALL_MARGIN_M = 0.05  # caps the speed-dependent margin for a fast ball
_INTRUSION_SOFTENING_M = 0.02  # keeps the normalized depth finite for a margin of zero

# Penalties, in seconds of travel time.
_COLLISION_PENALTY_S = 3.0  # for one step through an obstacle at 1 m/s
_NEGLIGIBLE_PENALTY_S = 0.01  # a direct plan below this is accepted without a search
_EXTENDED_SEARCH_PENALTY_S = 0.15  # an imminent penalty above this raises the sample count
_EMERGENCY_PENALTY_S = 0.5  # an imminent penalty above this lifts the acceleration derating
_PLAN_HYSTERESIS_S = 0.02  # the gain required of a new plan, because each change costs motor current
# The faster robot is at fault, so the penalty grows with our speed: an unavoidable collision causes braking.
_PENALTY_WEIGHT_AT_REST = 0.3
_PENALTY_WEIGHT_PER_M_S = 0.7

# The prediction times at which the weight of a moving robot has halved.
_OPPONENT_HALF_WEIGHT_TIME_S = 0.7
_TEAMMATE_HALF_WEIGHT_TIME_S = 1.5
_BALL_STEP_COUNT = 10  # beyond this horizon, a robot has usually touched the ball
_GOAL_REGION_RADIUS_M = 0.3  # a robot this near the goal may have to be grazed or contested
_PARKING_OVERLAP_M = 0.015  # tolerated with a parked robot in the goal region
_MAX_CONTEST_SPEED_M_S = 1.2  # relative speed; below the rules' crash limit of 1.5 m/s

_EMERGENCY_DURATION_S = 0.3  # of full acceleration after an emergency penalty
_IMMINENT_STEP_COUNT = 12  # a penalty within this many steps is imminent
_MIN_PROGRESS_SPEED_M_S = 0.02  # a slower simulated robot is blocked by a zone
_MAX_SIMULATION_STEPS = 80  # plans run to their end, or a delay could hide a collision beyond the horizon
# Far from the goal, the remaining time is estimated only in some steps, and counted down in between.
_ESTIMATE_INTERVAL_STEPS = 3
_MIN_COUNTDOWN_TIME_S = 0.4

# Detour sampling. Candidate 0 is the direct path, candidate 1 the previous plan, and the rest are samples.
_DIRECT_CANDIDATE, _PREVIOUS_CANDIDATE, _FIRST_SAMPLE = 0, 1, 2
_MIN_SAMPLE_COUNT, _MAX_SAMPLE_COUNT = 3, 24
_SAMPLES_PER_DELAY_S = 30.0  # of the best plan's delay by obstacles, which bounds the gain of a search
_MAX_DETOUR_DURATION_S = 1.2
# Multiples of these form a low-discrepancy sequence in the unit cube (inverse powers of x, where x⁴ = x + 1).
_SEQUENCE_STRIDES = (0.8191725134, 0.6710436067, 0.5497004779)
# A perturbation varies each velocity component over a range that grows with the detour's speed,
# and the duration by up to 40 %.
_PERTURBATION_RANGE_M_S = 0.2
_PERTURBATION_RANGE_PER_SPEED = 0.3
_MIN_DURATION_FACTOR = 0.6
_DURATION_FACTOR_RANGE = 0.8
# Short, slow moves need slow detours: the speed scale grows with the distance (m) or the speed (m/s).
_MIN_SPEED_SCALE = 0.3
_SPEED_SCALE_GAIN = 0.4
# A cubic maps [-1, 1] onto itself, and concentrates the sampled directions around the next waypoint.
_ANGLE_LINEAR_WEIGHT = 0.3
_ANGLE_CUBIC_WEIGHT = 0.7


@subkernel
def _compute_intrusion(offset: complex, span: complex, contact_distance: float, margin: float) -> float:
    """Return the intrusion of an obstacle that moves from `offset` to `offset + span` relative to the robot.

    It is 0 if the obstacle recedes or stays outside `margin`, and about 1 at `contact_distance`.
    """
    fraction = find_nearest_fraction(offset, span)
    penetration = contact_distance + margin - norm(offset + span * fraction)
    if fraction == 0 or penetration <= 0:
        return 0.0
    depth = penetration / (margin + _INTRUSION_SOFTENING_M)
    return depth * depth if depth < 1 else 1 + math.log(depth)


@subkernel
def _compute_prediction_weight(is_opponent: bool, step_index: int) -> float:
    """Return the weight of a moving robot's prediction at `step_index`: 1 now, and 0 at the horizon."""
    half_weight_time = _OPPONENT_HALF_WEIGHT_TIME_S if is_opponent else _TEAMMATE_HALF_WEIGHT_TIME_S
    horizon_taper = math.sqrt(max(0.0, 1 - step_index / STEP_COUNT))
    return horizon_taper / (1 + (step_index * STEP_S / half_weight_time) ** 3)


@subkernel
def _compute_robot_penalty(
    request: ConstrainedRequest,
    goal: complex,
    obstacles: DynamicObstacles,
    step_index: int,
    start: complex,
    end: complex,
) -> float:
    """Return the penalty in seconds for proximity to robots during the step from `start` to `end`.

    Beyond the prediction horizon, only parked robots contribute.
    """
    penalty, speed, column = 0.0, norm(end - start) / STEP_S, min(step_index, STEP_COUNT - 1)
    own_reach = (
        CONTACT_DISTANCE_M + _MARGIN_AT_REST_M + (STEP_S + _MARGIN_PER_SPEED_S + _SWERVE_MARGIN_S) * speed
    )
    for row in range(obstacles.count):
        obstacle = obstacles.robots[row]
        offset = obstacle.positions[column] - start
        travel = obstacle.positions[column + 1] - obstacle.positions[column]
        # An upper bound of the distance from which it can intrude within this step, without a square root.
        reach = (
            own_reach
            + obstacle.margin_m
            + (abs(travel.real) + abs(travel.imag)) * (1 + _MARGIN_PER_SPEED_S / STEP_S)
        )
        if dot(offset, offset) > reach * reach or row == obstacles.own_row:
            continue
        span = travel - (end - start)
        if dot(offset, span) >= 0:  # it recedes
            continue
        relative_speed = norm(span) / STEP_S
        is_near_goal = norm(start + offset - goal) < _GOAL_REGION_RADIUS_M
        is_contested = is_near_goal and relative_speed < _MAX_CONTEST_SPEED_M_S
        # With the ball, a detour around a marker that follows would only lead backward.
        is_carrying = request.has_ball and speed < CRASH_SPEED_M_S and not obstacle.is_parked
        if obstacle.is_opponent and request.is_contesting and (is_contested or is_carrying):
            continue
        contact_distance = CONTACT_DISTANCE_M
        margin = _MARGIN_AT_REST_M + _MARGIN_PER_SPEED_S * relative_speed + obstacle.margin_m
        if obstacle.is_parked and is_near_goal:
            # Sampling is too coarse for this gap: the collision guard slides the robot into it.
            contact_distance, margin = CONTACT_DISTANCE_M - _PARKING_OVERLAP_M, 0.0
        elif obstacle.is_opponent:
            margin += _SWERVE_MARGIN_S * speed * min(1.0, norm(obstacle.velocity) / _FULL_SWERVE_SPEED_M_S)
        intrusion = _compute_intrusion(offset, span, contact_distance, margin)
        if intrusion > 0 and not obstacle.is_parked:
            intrusion *= _compute_prediction_weight(obstacle.is_opponent, step_index)
        penalty += intrusion
    return penalty * _COLLISION_PENALTY_S * (_PENALTY_WEIGHT_AT_REST + _PENALTY_WEIGHT_PER_M_S * speed)


@subkernel
def _compute_ball_penalty(
    request: ConstrainedRequest, obstacles: DynamicObstacles, step_index: int, start: complex, end: complex
) -> float:
    """Return the penalty in seconds for proximity to a moving ball during the step from `start` to `end`."""
    if obstacles.is_ball_at_rest or request.min_ball_distance == 0 or step_index >= _BALL_STEP_COUNT:
        return 0.0
    ball_start, ball_end = obstacles.ball_positions[step_index], obstacles.ball_positions[step_index + 1]
    if AIRBORNE_POSITION in (ball_start, ball_end):
        return 0.0
    span = ball_end - end - (ball_start - start)
    margin = min(_MAX_BALL_MARGIN_M, _MARGIN_PER_SPEED_S * norm(span) / STEP_S)
    intrusion = _compute_intrusion(ball_start - start, span, request.min_ball_distance, margin)
    return _COLLISION_PENALTY_S * intrusion * (1 - step_index / _BALL_STEP_COUNT)


@subkernel
def _estimate_remaining_time(
    path: PlannedPath, waypoint_index: int, position: complex, velocity: complex, time: float
) -> float:
    """Return the estimated time in seconds from `position` and `velocity` to the end of `path`."""
    waypoint, waypoint_velocity = predict_waypoint(path, waypoint_index, time)
    offset = waypoint - position
    straightened_offset = offset + normalize(offset) * compute_remaining_length(path, waypoint_index)
    return estimate_time_to_rest(straightened_offset, velocity - waypoint_velocity, get_limits(path))


@subkernel
def _simulate_step(
    path: PlannedPath,
    waypoint_index: int,
    position: complex,
    velocity: complex,
    time: float,
    detour_velocity: complex,
    detour_duration: float,
) -> tuple[int, complex, complex]:
    """Return the waypoint index, position and velocity one step after `time`, by midpoint integration.

    In the step in which the detour ends, its velocity is blended with the path's.
    """
    midpoint = position + velocity * (STEP_S / 2)
    waypoint_index = advance_waypoint(path, waypoint_index, midpoint)
    desired_velocity = compute_path_velocity(
        path, waypoint_index, midpoint, velocity, time + STEP_S / 2, STEP_S
    )
    detour_fraction = min(1.0, max(0.0, (detour_duration - time) / STEP_S))
    velocity_on_detour = compute_detour_velocity(path, detour_velocity, velocity, STEP_S)
    desired_velocity += (velocity_on_detour - desired_velocity) * detour_fraction
    velocity = step_velocity(path, midpoint, velocity, desired_velocity, STEP_S)
    return waypoint_index, midpoint + velocity * (STEP_S / 2), velocity


@subkernel
def _extend_trajectory_at_goal(
    request: ConstrainedRequest,
    path: PlannedPath,
    obstacles: DynamicObstacles,
    arrival_step: int,
    penalty: float,
    imminent_penalty: float,
    trajectory: PointArray,
) -> tuple[float, float]:
    """Fill `trajectory` after `arrival_step` with the goal's predicted positions.

    Return `penalty` and `imminent_penalty`, plus the ball penalty at the goal if `request.must_avoid_ball`.
    """
    for step_index in range(arrival_step, STEP_COUNT):
        trajectory[step_index + 1] = predict_waypoint(path, 0, (step_index + 1) * STEP_S)[0]
        if request.must_avoid_ball:
            start, end = trajectory[step_index], trajectory[step_index + 1]
            ball_penalty = _compute_ball_penalty(request, obstacles, step_index, start, end)
            penalty, imminent_penalty = penalty + ball_penalty, imminent_penalty + ball_penalty
    return penalty, imminent_penalty


@subkernel
def _evaluate_plan(
    request: ConstrainedRequest,
    state: ControllerState,
    path: PlannedPath,
    obstacles: DynamicObstacles,
    detour_velocity: complex,
    detour_duration: float,
    cost_bound: float,
    trajectory: PointArray,
) -> tuple[float, float, float]:
    """Simulate a plan into `trajectory`, and return its cost, penalty and imminent penalty in seconds.

    All three are infinite if the cost reaches `cost_bound`, which ends the simulation early.
    """
    position, velocity, waypoint_index = state.position, state.velocity, path.first_waypoint_index
    step_index, remaining_time = 0, math.inf
    penalty, imminent_penalty = 0.0, 0.0
    trajectory[0] = position
    while step_index < _MAX_SIMULATION_STEPS and (
        remaining_time > STEP_S or step_index * STEP_S < detour_duration
    ):
        waypoint_index, next_position, velocity = _simulate_step(
            path, waypoint_index, position, velocity, step_index * STEP_S, detour_velocity, detour_duration
        )
        penalty += _compute_robot_penalty(request, state.goal, obstacles, step_index, position, next_position)
        penalty += _compute_ball_penalty(request, obstacles, step_index, position, next_position)
        position, step_index = next_position, step_index + 1
        if step_index <= _IMMINENT_STEP_COUNT:
            imminent_penalty = penalty

        time = step_index * STEP_S
        is_far = _MIN_COUNTDOWN_TIME_S < remaining_time < math.inf and step_index <= STEP_COUNT
        if is_far and step_index % _ESTIMATE_INTERVAL_STEPS:
            remaining_time -= STEP_S
        else:
            remaining_time = _estimate_remaining_time(path, waypoint_index, position, velocity, time)
        if time + remaining_time + penalty >= cost_bound:
            return math.inf, math.inf, math.inf
        if step_index <= STEP_COUNT:
            trajectory[step_index] = position
        elif norm(velocity) < _MIN_PROGRESS_SPEED_M_S:
            break
    penalty, imminent_penalty = _extend_trajectory_at_goal(
        request, path, obstacles, step_index, penalty, imminent_penalty, trajectory
    )
    return step_index * STEP_S + remaining_time + penalty, penalty, imminent_penalty


@subkernel
def _sample_detour(state: ControllerState, path: PlannedPath) -> tuple[complex, float]:
    """Return the velocity and duration of the next detour sample, and increment `state.sample_count`.

    Samples alternate between a perturbation of the current detour and a new detour, which is biased toward
    high speed and the direction of the next waypoint.
    """
    state.sample_count += 1
    index = state.sample_count // 2
    u = index * _SEQUENCE_STRIDES[0] % 1
    v = index * _SEQUENCE_STRIDES[1] % 1
    w = index * _SEQUENCE_STRIDES[2] % 1
    max_speed = path.max_speed
    if state.sample_count % 2 and state.detour_duration > 0:
        velocity_range = _PERTURBATION_RANGE_M_S + _PERTURBATION_RANGE_PER_SPEED * norm(state.detour_velocity)
        velocity = state.detour_velocity + complex(u - 0.5, v - 0.5) * velocity_range
        duration = state.detour_duration * (_MIN_DURATION_FACTOR + _DURATION_FACTOR_RANGE * w)
        return limit_norm(velocity, max_speed), min(_MAX_DETOUR_DURATION_S, duration)
    if state.sample_count % 2:
        u, v, w = v, w, u
    offset = path.waypoints[path.first_waypoint_index] - state.position
    signed_u = 2 * u - 1
    angle = math.pi * signed_u * (_ANGLE_LINEAR_WEIGHT + _ANGLE_CUBIC_WEIGHT * signed_u * signed_u)
    speed_scale = min(1.0, _MIN_SPEED_SCALE + _SPEED_SCALE_GAIN * max(norm(offset), norm(state.velocity)))
    velocity = normalize(offset) * polar(angle) * (max_speed * speed_scale * (1 - v**3))
    return velocity, STEP_S + (_MAX_DETOUR_DURATION_S - STEP_S) * w


@subkernel
def _compute_sample_count(delay: float, imminent_penalty: float) -> float:
    """Return the number of samples for improving a plan that obstacles delay by `delay` seconds."""
    if imminent_penalty >= _EXTENDED_SEARCH_PENALTY_S:
        return _MAX_SAMPLE_COUNT
    return clamp(delay * _SAMPLES_PER_DELAY_S, _MIN_SAMPLE_COUNT, _MAX_SAMPLE_COUNT)


@subkernel
def advance_plan(state: ControllerState, dt: float) -> None:
    """Count down the detour and emergency timers in `state` by `dt` seconds."""
    state.detour_duration = max(0.0, state.detour_duration - dt)
    state.emergency_remaining = max(0.0, state.emergency_remaining - dt)


@subkernel
def select_plan(
    request: ConstrainedRequest,
    state: ControllerState,
    path: PlannedPath,
    obstacles: DynamicObstacles,
    trajectory_buffer: PointArray,
) -> None:
    """Store the lowest-cost detour in `state`, with whether it is safe or an emergency.

    The plan's trajectory replaces the robot's prediction in `obstacles`, for the robots planned later.
    """
    previous_velocity, previous_duration = state.detour_velocity, state.detour_duration
    velocity, duration = 0j, 0.0
    best_cost, best_imminent_penalty, unobstructed_cost = math.inf, math.inf, 0.0
    for candidate in range(_FIRST_SAMPLE + _MAX_SAMPLE_COUNT):
        if candidate == _PREVIOUS_CANDIDATE:
            if previous_duration <= 0:
                continue
            velocity, duration = previous_velocity, previous_duration
        elif candidate >= _FIRST_SAMPLE:
            sample_count = _compute_sample_count(best_cost - unobstructed_cost, best_imminent_penalty)
            if candidate - _FIRST_SAMPLE >= sample_count:
                break
            velocity, duration = _sample_detour(state, path)
        cost_bound = best_cost - _PLAN_HYSTERESIS_S if candidate >= _FIRST_SAMPLE else best_cost
        cost, penalty, imminent_penalty = _evaluate_plan(
            request, state, path, obstacles, velocity, duration, cost_bound, trajectory_buffer
        )
        if cost < cost_bound:
            best_cost, best_imminent_penalty = cost, imminent_penalty
            state.detour_velocity, state.detour_duration = velocity, duration
            for column in range(STEP_COUNT + 1):
                obstacles.robots[obstacles.own_row].positions[column] = trajectory_buffer[column]
                state.planned_offsets[column] = trajectory_buffer[column] - state.position
        if candidate == _DIRECT_CANDIDATE:
            if penalty < _NEGLIGIBLE_PENALTY_S:
                break
            unobstructed_cost = cost - penalty
    if best_imminent_penalty > _EMERGENCY_PENALTY_S:
        state.emergency_remaining = _EMERGENCY_DURATION_S
    state.is_plan_safe = best_imminent_penalty < _EXTENDED_SEARCH_PENALTY_S
