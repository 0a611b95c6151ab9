"""The public API for writing plays: `from golazo import Play, Situation, Vec, kick`.

Lengths are in metres, times in seconds and angles in radians. In a `World` or a `Situation` we always attack
+x. Names are imported on first use, so importing one submodule does not compile every kernel.
"""

lazy from golazo.analysis.foresight import choose_ahead
lazy from golazo.analysis.options import BallAction, choose, clearance, pass_to, shot
lazy from golazo.analysis.situation import Situation
lazy from golazo.model.color import Color
lazy from golazo.model.commands import RobotCommand, RobotFeedback
lazy from golazo.model.errors import UserError
lazy from golazo.model.events import EventType, GameEvent
lazy from golazo.model.field import FIELD_A, FIELD_B, Field
lazy from golazo.model.game import GameState, Phase
lazy from golazo.model.geometry import Vec
lazy from golazo.model.referee import Command
lazy from golazo.model.settings import Settings
lazy from golazo.model.world import Ball, Kick, Robot, World
lazy from golazo.motion.order import Order
lazy from golazo.plays.parameters import PlayParameters
lazy from golazo.plays.play import Play, Playbook
lazy from golazo.skills.approach import fetch
lazy from golazo.skills.carry import carry
lazy from golazo.skills.go_to import go_to, stay
lazy from golazo.skills.kick import kick
lazy from golazo.skills.policy import run_policy
lazy from golazo.skills.receive import receive, redirect
lazy from golazo.skills.tackle import block, tackle
lazy from golazo.tactics.role import Role, given_to, stand
lazy from golazo.tactics.support import support
lazy from golazo.team import Team

__all__ = [
    "FIELD_A",
    "FIELD_B",
    "Ball",
    "BallAction",
    "Color",
    "Command",
    "EventType",
    "Field",
    "GameEvent",
    "GameState",
    "Kick",
    "Order",
    "Phase",
    "Play",
    "PlayParameters",
    "Playbook",
    "Robot",
    "RobotCommand",
    "RobotFeedback",
    "Role",
    "Settings",
    "Situation",
    "Team",
    "UserError",
    "Vec",
    "World",
    "block",
    "carry",
    "choose",
    "choose_ahead",
    "clearance",
    "draw",
    "fetch",
    "given_to",
    "go_to",
    "kick",
    "pass_to",
    "receive",
    "redirect",
    "run_policy",
    "shot",
    "stand",
    "stay",
    "support",
    "tackle",
]
