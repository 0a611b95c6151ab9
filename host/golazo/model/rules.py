"""Constants from the league's rules of May 2026. Distances to robots are measured from the hull."""

from dataclasses import dataclass

ROBOT_ID_COUNT = 16
ROBOT_RADIUS_M = 0.09
ROBOT_HEIGHT_M = 0.15
BALL_RADIUS_M = 0.0215

MAX_BALL_SPEED_M_S = 6.5
MAX_DRIBBLE_DISTANCE_M = 1.0
CRASH_SPEED_M_S = 1.5  # closing speed along the line of centres

STOP_SPEED_M_S = 1.5
STOP_BALL_DISTANCE_M = 0.5
STOP_DEFENSE_AREA_DISTANCE_M = 0.2
GRACE_TIME_S = 2.0

IN_PLAY_DISTANCE_M = 0.05  # ball displacement at which a restart counts as taken
KICKOFF_TIME_S = 10.0
PENALTY_TIME_S = 10.0
PENALTY_BYSTANDER_DISTANCE_M = 1.0

PLACEMENT_TIME_S = 30.0
PLACEMENT_TOLERANCE_M = 0.15
PLACEMENT_FREE_KICK_DISTANCE_M = 0.05  # the placer's retreat when its own free kick follows


@dataclass(frozen=True, slots=True)
class Division:
    name: str
    robots: int
    free_kick_time: float
    keeper_hold_time: float
    no_progress_time: float
    has_aimless_kick: bool


DIVISION_A = Division("A", 11, 5.0, 5.0, 5.0, has_aimless_kick=False)
DIVISION_B = Division("B", 6, 10.0, 10.0, 10.0, has_aimless_kick=True)
