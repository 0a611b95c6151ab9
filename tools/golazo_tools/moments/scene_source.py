"""Formats a moment as the source of a scenario test. Text from users appears only as `repr` literals."""

import dataclasses
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from golazo.model.color import Color
from golazo.model.field import FIELDS, Field
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command
from golazo_tools.moments.moment import MIN_SPEED_M_S, InitialBall, Moment


@dataclass(frozen=True)
class SceneTestSpec:
    """What a scenario test needs besides its moment."""

    color: Color  # the team under test
    origin: str  # names the match and the time, for a comment
    duration_s: float
    strategy: str = "golazo"
    opponent: str = "golazo"
    settings_path: Path | None = None
    directory: Path = Path()  # of the test file, to which its paths are relative


def format_scene_test(moment: Moment, spec: SceneTestSpec) -> str:
    """Return a pytest module that starts from `moment`, and requires no goal against us and no foul."""
    moment = moment.convert_to_team_frame(spec.color)
    field_name = next((f"FIELD_{name}" for name, field in FIELDS.items() if field == moment.field), None)
    command_lines = [] if moment.command is Command.FORCE_START else [_format_command(moment)]
    setup_lines = [
        f"scene.strategy = {_format_strategy(spec.strategy, spec.directory)}",
        f"scene.opponent = {_format_strategy(spec.opponent, spec.directory)}  # None: stationary robots",
    ]
    if spec.settings_path:
        setup_lines.append(
            f"scene.settings = load_settings({_format_path(spec.settings_path, spec.directory)})"
        )
    has_paths = (
        bool(spec.settings_path) or _is_file_strategy(spec.strategy) or _is_file_strategy(spec.opponent)
    )
    header = [
        *["from pathlib import Path", ""] * has_paths,
        f"from golazo import {', '.join([field_name or 'Field', *['Command'] * len(command_lines)])}",
        *["from golazo.model.settings.file import load_settings"] * bool(spec.settings_path),
        "from golazo_tools.arena.conditions import no_fouls, no_goal_against",
        "",
        'pytest_plugins = ["golazo_tools.arena.pytest_plugin"]',
        *["DIRECTORY = Path(__file__).parent"] * has_paths,
        "",
        "",
        "def test_no_goal_is_conceded(scene):",
    ]
    body = [
        # Python would read an encoding declaration from a comment in the first two lines.
        f"# From {spec.origin!r}. Our robots are the {spec.color.label} ones, and attack +x.",
        *setup_lines,
        f"scene.field = {field_name or _format_field(moment.field)}",
        *_format_ball(moment.ball),
        *_format_robots(moment),
        *command_lines,
        f"scene.run(seconds={spec.duration_s:g}, always=[no_goal_against, no_fouls])",
    ]
    return "\n".join([*header, *(f"    {line}" for line in body), ""])


def format_pytest_command(path: Path) -> str:
    """Return the shell command that runs the test file at `path`."""
    return shlex.join(["pytest", f"./{path}" if str(path).startswith("-") else str(path)])


def _is_file_strategy(name: str) -> bool:
    return ":" in name and not name.startswith("git:")


def _format_strategy(name: str, directory: Path) -> str:
    return f"str({_format_path(Path(name), directory)})" if _is_file_strategy(name) else _format_text(name)


def _format_path(path: Path, directory: Path) -> str:
    path, directory = path.parent.resolve() / path.name, directory.resolve()
    relative_path = Path(os.path.relpath(path, directory)) if path.anchor == directory.anchor else path
    return f"DIRECTORY / {_format_text(relative_path.as_posix())}"


def _format_text(text: str) -> str:
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def _format_field(field: Field) -> str:
    return f"Field({', '.join(f'{value:g}' for value in dataclasses.astuple(field))})"


def _format_point(point: Vec) -> str:
    return f"({point.x:z.3f}, {point.y:z.3f})"


def _format_ball(ball: InitialBall) -> list[str]:
    placement = f"scene.ball(at={_format_point(ball.position)})"
    if ball.velocity == ZERO:
        return [placement]
    arguments = f"(toward={_format_point(ball.position + ball.velocity)}, speed={ball.velocity.length:.2f})"
    if not ball.vertical_speed:
        return [f"{placement}.{'rolling' if ball.is_rolling else 'kicked'}{arguments}"]
    return [
        f"ball = {placement}",
        f"ball.kicked{arguments}",
        f"ball.vertical_speed = {ball.vertical_speed:.2f}",
    ]


def _format_robots(moment: Moment) -> Iterator[str]:
    for robot in sorted(moment.robots, key=lambda robot: (robot.color is not Color.BLUE, robot.id)):
        arguments = [str(robot.id), f"at={_format_point(robot.position)}", f"heading={robot.heading:z.2f}"]
        if robot.velocity.length >= MIN_SPEED_M_S:
            arguments.append(f"velocity={_format_point(robot.velocity)}")
        if robot.id == moment.keeper_ids[robot.color]:
            arguments.append("keeper=True")
        yield f"scene.{'ours' if robot.color is Color.BLUE else 'theirs'}({', '.join(arguments)})"


def _format_command(moment: Moment) -> str:
    arguments = [f"Command.{moment.command.name}"]
    if moment.target is not None:
        arguments.append(f"target={_format_point(moment.target)}")
    if moment.next_command is not None:
        arguments.append(f"then=Command.{moment.next_command.name}")
    return f"scene.command({', '.join(arguments)})"
