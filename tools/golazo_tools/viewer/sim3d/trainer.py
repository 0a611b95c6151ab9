"""Translates the page's controls into the 3D league's trainer commands."""

import math

from golazo.model.ball_model import GRAVITY_M_S2
from golazo_tools.viewer.controls import IssueRefereeCommand, KickBall, SimulationCommand
from golazo_tools.viewer.feed import AvailableCommand
from golazo_tools.viewer.sim3d.game_state import MonitorGameState, format_play_mode, parse_team_side
from golazo_tools.viewer.view_model import SceneView

_SIDES = ("Left", "Right")
_TORSO_HEIGHTS_M = (0.4, 0.7)  # when standing: a Nao in SimSpark, and the larger robots of RSMP servers
_ROLL_SPEED_PER_METRE = 1.475  # this and the two chip coefficients are RoboViz's fit to SimSpark's ball
_CHIP_BASE_COEFFICIENT, _CHIP_DRAG_COEFFICIENT = 0.82, 0.022


def get_available_commands(game_state: MonitorGameState) -> list[AvailableCommand]:
    commands = [
        AvailableCommand(f"(kickOff {side})", f"Kick-off {side.lower()}", team)
        for team, side in enumerate(_SIDES)
    ]
    commands.append(AvailableCommand("(dropBall)", "Drop ball"))
    commands += [
        AvailableCommand(
            f"(playMode {mode})", f"Mode: {format_play_mode(mode).lower()}", parse_team_side(mode)
        )
        for mode in game_state.play_modes
    ]
    if not game_state.is_rsmp:
        commands += [
            AvailableCommand("(time 0)", "Clock to zero"),
            AvailableCommand("(reqfullstate)", "Ask for the full state"),
        ]
    return [*commands, AvailableCommand("(killsim)", "Stop the server")]


def format_command(control: SimulationCommand, game_state: MonitorGameState, scene: SceneView) -> str | None:
    """Return the trainer command for `control`, or None if it is unavailable or there is no ball to kick."""
    if isinstance(control, IssueRefereeCommand):
        return (
            control.command
            if any(control.command == available.command for available in get_available_commands(game_state))
            else None
        )
    radius = scene.field.ball_radius
    if isinstance(control, KickBall):
        ball = next((ball for layer in scene.layers for ball in layer.balls), None)
        return (
            None
            if ball is None
            else _format_ball_command(
                (ball.x, ball.y, radius), _compute_kick_velocity(control, ball.x, ball.y)
            )
        )
    if control.robot is None:
        return _format_ball_command((control.x, control.y, radius), (0.0, 0.0, 0.0))
    team, number = control.robot
    position = _format_numbers((control.x, control.y, _TORSO_HEIGHTS_M[game_state.is_rsmp]))
    return f"(agent (team {_SIDES[team]})(unum {number})(pos {position}))"


def _compute_kick_velocity(kick: KickBall, x: float, y: float) -> tuple[float, float, float]:
    """Return the velocity in m/s that moves a ball at (`x`, `y`) to the target of `kick`."""
    distance, angle = math.hypot(kick.x - x, kick.y - y), math.atan2(kick.y - y, kick.x - x)
    speed = _ROLL_SPEED_PER_METRE * distance
    if kick.is_chip:
        speed = math.sqrt(
            GRAVITY_M_S2 * distance * (_CHIP_BASE_COEFFICIENT + _CHIP_DRAG_COEFFICIENT * distance)
        )
    return speed * math.cos(angle), speed * math.sin(angle), speed if kick.is_chip else 0.0


def _format_ball_command(position: tuple[float, ...], velocity: tuple[float, ...]) -> str:
    return f"(ball (pos {_format_numbers(position)}) (vel {_format_numbers(velocity)}))"


def _format_numbers(values: tuple[float, ...]) -> str:
    return " ".join(f"{value:.3f}" for value in values)
