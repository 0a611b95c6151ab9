"""Records a half of a team whose robots all differ, and in which some parts are weakened."""

import random
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from golazo.league.log.recorder import Recorder
from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.model.referee import Stage
from golazo.model.settings import Settings
from golazo_protocol.faults import WHEEL_NAMES
from golazo_tools.arena.initial_positions import place_teams
from golazo_tools.arena.match import Match
from golazo_tools.arena.robot_build import apply_robot_settings
from golazo_tools.referee.stages import HALF_DURATION_S
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT, Motor, RobotSpec, random_robot
from golazo_tools.testbench.battery import Battery
from golazo_tools.testbench.robot import VirtualRobot
from golazo_tools.testbench.wired import WiredSimulator

ROBOT_IDS = range(FIELD_B.division.robots)
_PACKET_LOSS = 0.05
_FIRST_HALF_STAGES = (Stage.NORMAL_FIRST_HALF_PRE, Stage.NORMAL_FIRST_HALF)
_REMAINING_FRACTION = 0.8  # of a weakened motor or plunger
# Three meanings of a motor that is 20 % weaker: in torque per ampere, torque per volt, and speed per volt.
_MOTOR_DEFECTS: tuple[Callable[[Motor], Motor], ...] = (
    lambda motor: replace(motor, torque_constant=motor.torque_constant * _REMAINING_FRACTION),
    lambda motor: replace(motor, resistance=motor.resistance / _REMAINING_FRACTION),
    lambda motor: replace(
        motor,
        torque_constant=motor.torque_constant / _REMAINING_FRACTION,
        resistance=motor.resistance / _REMAINING_FRACTION**2,
    ),
)
_CELL_RESISTANCE_OHM = 0.015
_WORN_BATTERY_FACTOR = 2.0  # on the resistance: a common criterion for the end of a battery's life
_WORN_CHARGER_FRACTION = 0.6
_WORN_RADIO_LOSS = 0.2


@dataclass
class WornTeam:
    """The truth about a recorded team."""

    specs: dict[int, RobotSpec]
    defects: set[tuple[int, str]]  # robot id and part, named as in `log report --json`


def record_half(
    path: Path, seed: int, settings: Settings, *, is_wired: bool, half_time_s: float = HALF_DURATION_S
) -> WornTeam:
    """Record blue with three weakened motors, and if `is_wired`, on virtual boards with further defects."""
    rng, nominal = random.Random(seed), apply_robot_settings(REFERENCE_ROBOT, settings)
    team = _create_team(rng, nominal)
    with ExitStack() as stack:
        simulator = (
            stack.enter_context(WiredSimulator(FIELD_B, seed=seed, loss=_PACKET_LOSS))
            if is_wired
            else Simulator(FIELD_B, seed=seed)
        )
        simulator.team_specs = {
            Color.BLUE: replace(nominal, by_id=tuple(team.specs.items())),
            Color.YELLOW: nominal,
        }
        place_teams(simulator)
        if isinstance(simulator, WiredSimulator):
            simulator.wire()
            team.defects |= _vary_electronics(rng, simulator.bench.robots, settings.robot.battery_cells)
        recorder = stack.enter_context(Recorder(path, overwrite=True, lossless=True))
        match = Match(
            FIELD_B,
            seed=seed,
            settings=(settings, settings),
            half_time=half_time_s,
            sinks=[recorder],
            simulator=simulator,
        )
        while match.referee.message.stage in _FIRST_HALF_STAGES:
            match.play(1.0)
    return team


def _create_team(rng: random.Random, nominal: RobotSpec) -> WornTeam:
    team = WornTeam({robot_id: random_robot(rng.getrandbits(32), nominal) for robot_id in ROBOT_IDS}, set())
    for robot_id, weaken_motor in zip(rng.sample(ROBOT_IDS, 3), _MOTOR_DEFECTS, strict=True):
        motors, wheel = list(team.specs[robot_id].motors), rng.randrange(len(WHEEL_NAMES))
        motors[wheel] = weaken_motor(motors[wheel])
        team.specs[robot_id] = replace(team.specs[robot_id], motors=tuple(motors))
        team.defects.add((robot_id, f"motor_{WHEEL_NAMES[wheel]}"))
    return team


def _vary_electronics(
    rng: random.Random, boards: dict[int, VirtualRobot], cell_count: int
) -> set[tuple[int, str]]:
    """Give each of `boards` its own tolerances, weaken four parts, and return those."""
    battery_id, radio_id = rng.choice(ROBOT_IDS), rng.choice(ROBOT_IDS)
    charger_id, plunger_id = rng.sample(ROBOT_IDS[1:], 2)  # the keeper may not kick in a whole half
    for robot_id, board in boards.items():
        factor = _WORN_BATTERY_FACTOR if robot_id == battery_id else rng.uniform(0.8, 1.2)
        board.battery = Battery(
            cell_count, cell_count * _CELL_RESISTANCE_OHM * factor, charge_fraction=rng.uniform(0.7, 1.0)
        )
        board.charger_power_w *= _WORN_CHARGER_FRACTION if robot_id == charger_id else rng.uniform(0.9, 1.1)
        board.plunger_efficiency = _REMAINING_FRACTION if robot_id == plunger_id else rng.uniform(0.95, 1.05)
        board.radio_loss = _WORN_RADIO_LOSS if robot_id == radio_id else rng.uniform(0.0, 0.04)
    return {(battery_id, "battery"), (radio_id, "radio"), (charger_id, "kicker"), (plunger_id, "kicker")}
