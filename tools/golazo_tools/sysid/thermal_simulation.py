"""Simulates the winding temperature over the load cycle of a match."""

import math
import random

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec
from golazo.model.settings.motion import MotionSettings
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.rig import FRAME_PERIOD_S, SimulatedRig

MATCH_DURATION_S = 600.0
_SPRINT_LENGTH_RANGE_M = (0.5, 6.0)
REST_RATIO = 1.0  # rest time per sprint time: slightly more load than on the busiest robot of a match


def simulate_peak_temperature(
    spec: RobotSpec,
    limits: MotionSettings,
    duration_s: float = MATCH_DURATION_S,
    rest_ratio: float = REST_RATIO,
) -> float:
    """Return the peak winding temperature in °C over `duration_s` of random sprints at `limits`."""
    simulator, rng, peak_temperature_c = SimulatedRig(spec).simulator, random.Random(1), -math.inf
    while (start_time := simulator.time) < duration_s:
        direction, remaining_m, speed = (
            Vec.polar(rng.uniform(0, math.tau)),
            rng.uniform(*_SPRINT_LENGTH_RANGE_M),
            0.0,
        )
        simulator.place_robot(Color.BLUE, 0, direction * (-remaining_m / 2))
        while remaining_m > 0:
            speed = min(
                speed + limits.acceleration * FRAME_PERIOD_S,
                limits.max_speed,
                math.sqrt(2 * limits.braking * remaining_m),
            )
            remaining_m -= speed * FRAME_PERIOD_S
            simulator.command(Color.BLUE, [RobotCommand(0, direction.x * speed, direction.y * speed)])
            simulator.advance(FRAME_PERIOD_S)
        peak_temperature_c = max(peak_temperature_c, simulator.get_winding_temperature(Color.BLUE, 0))
        simulator.advance(rest_ratio * (simulator.time - start_time))
    return peak_temperature_c
