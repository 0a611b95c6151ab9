"""The prompts and outputs of `golazo robot check --stand` and `--cameras`."""

import json
import re
import sys
from collections.abc import Callable, Generator
from pathlib import Path

from golazo.league.network.receivers import LeagueReceivers
from golazo.league.output import write_text_files
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame
from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml
from golazo.model.settings.network import NetworkSettings
from golazo.radio.remote_robot import RemoteRobot
from golazo_protocol.faults import WHEEL_NAMES
from golazo_tools.diagnostics.camera_check import check_against_cameras
from golazo_tools.diagnostics.self_test import PartResult
from golazo_tools.diagnostics.wiring import Observation, identify_wiring

_WIRING_KEYS = ("motor_connectors", "motor_directions", "encoder_connectors", "encoder_directions")
_WHEEL_ANSWERS = {
    answer: wheel
    for wheel, name in enumerate(WHEEL_NAMES)
    for answer in (name.replace("_", ""), name[0] + name.partition("_")[2][0])
}
_DIRECTION_ANSWERS = {"cw": 1, "clockwise": 1, "ccw": -1, "counterclockwise": -1, "anticlockwise": -1}


def check_wiring(robot: RemoteRobot, settings: Settings, out: Path | None, overwrite: bool) -> PartResult:
    """Identify the wiring with the user. If it differs, write the corrected `settings` to `out`."""
    print("Each wheel turns slowly in turn. The dribbler is the front.", file=sys.stderr)
    actual = identify_wiring(robot, _ask_for_observation)
    keys = actual.list_differences(robot.description)
    if not keys:
        return PartResult("wiring", True, "as described")
    corrections = ", ".join(f"{key} = {json.dumps(getattr(actual, key))}" for key in keys)
    remedy = f"set this in [robot], or in [robot.by_id.{robot.id}] for this robot alone, and flash again"
    if out:
        described = settings.robot.get_description(robot.id)
        corrected = described.model_copy(update={key: getattr(actual, key) for key in _WIRING_KEYS})
        text = format_toml(settings.replace_robot(settings.robot.replace_description(robot.id, corrected)))
        write_text_files({out: text}, overwrite)
        remedy = f"{out} has this for robot {robot.id}: run `golazo flash --settings {out}`"
    return PartResult("wiring", False, f"the robot is wired as {corrections}; {remedy}")


def run_camera_check(robot: RemoteRobot, network: NetworkSettings) -> Generator[PartResult]:
    with LeagueReceivers(network) as receivers:
        yield from check_against_cameras(
            robot,
            lambda: [
                item
                for packet in receivers.receive_packets(0)
                for item in packet.items
                if isinstance(item, CameraFrame)
            ],
        )


def _ask_for_observation(turn_motor: Callable[[], object]) -> Observation:
    turn_motor()
    wheel = _ask_question("Which wheel turned: fl, rl, rr or fr?", _WHEEL_ANSWERS, turn_motor)
    question = "Which way, as you face that wheel from outside the robot: cw or ccw?"
    return Observation(wheel, _ask_question(question, _DIRECTION_ANSWERS, turn_motor))


def _ask_question(question: str, answers: dict[str, int], turn_motor: Callable[[], object]) -> int:
    while True:
        print(f"{question} (Enter turns it again) ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            print(file=sys.stderr)
            raise UserError(
                "the input ended before an answer: run `golazo robot check --stand` in a terminal"
            )
        answer = re.sub(r"[\s_-]", "", line.lower())
        if answer in answers:
            return answers[answer]
        if not answer:
            turn_motor()
