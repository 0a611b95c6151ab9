"""Reads one moment of a log, as a team's perception had it."""

import math

from golazo.league.log import VISION_TYPES, LogReader, RecordType
from golazo.league.records import Decoder
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.game import GameState, Phase
from golazo.model.referee import Command, RefereeMessage
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.perception.perception import Perception
from golazo_tools.logs.log_clock import LogClock
from golazo_tools.moments.moment import InitialBall, Moment
from golazo_tools.referee.robots import RobotSnapshot

_WARM_UP_S = 15.0  # of tracking before the moment; longer than any restart takes to come into play
_MAX_FRAME_AGE_S = 0.5
_DECODED_TYPES = {*VISION_TYPES, RecordType.REFEREE}
_TEAM_COMMANDS = frozendict(
    {
        Phase.PLACEMENT: "BALL_PLACEMENT",
        Phase.PREPARE_KICKOFF: "PREPARE_KICKOFF",
        Phase.KICKOFF: "PREPARE_KICKOFF",
        Phase.FREE_KICK: "DIRECT_FREE",
        Phase.PREPARE_PENALTY: "PREPARE_PENALTY",
        Phase.PENALTY: "PREPARE_PENALTY",
    }
)


def read_world(reader: LogReader, time_s: float, color: Color, settings: Settings) -> World:
    """Return the world of team `color` at `time_s` seconds after the log's first record."""
    clock, frame_time_s, world, has_referee = LogClock(), -math.inf, None, False
    without_latency = settings.perception.model_copy(update={"latency": 0.0})
    for records in reader.iterate_parts():
        clock.start_part()
        decoder = Decoder()
        perception = Perception(color, settings.model_copy(update={"perception": without_latency}))
        for record in records:
            if (elapsed_s := clock.advance(record.time_ns)) > time_s and (
                world or elapsed_s > time_s + _MAX_FRAME_AGE_S
            ):
                return _require_current_world(world, reader, time_s, frame_time_s, has_referee)
            for item in decoder.decode_record(record) if record.type in _DECODED_TYPES else ():
                has_referee |= isinstance(item, RefereeMessage)
                if isinstance(item, Geometry | RefereeMessage):
                    perception.receive(item)
                elif isinstance(item, CameraFrame) and elapsed_s > time_s - _WARM_UP_S:
                    perception.receive(item)
                    world, frame_time_s = perception.world(record.time), elapsed_s
    return _require_current_world(world, reader, time_s, frame_time_s, has_referee)


def _require_current_world(
    world: World | None, reader: LogReader, time_s: float, frame_time_s: float, has_referee: bool
) -> World:
    if world is None or abs(time_s - frame_time_s) > _MAX_FRAME_AGE_S:
        raise UserError(
            f"{reader.path} has no camera frame and geometry at --at {time_s:g}: "
            "choose a time within the length that `golazo log info` shows"
        )
    if not has_referee:
        world.game = GameState(Phase.PLAY, our_keeper=-1, their_keeper=-1)
    return world


def convert_to_moment(world: World, color: Color) -> Moment:
    """Return `world`, which is that of team `color`, with that team attacking +x."""
    game = world.game
    robots = tuple(
        RobotSnapshot(robot_color, robot.id, robot.position, robot.heading, robot.velocity)
        for robot_color, team in ((color, world.ours), (color.opponent, world.theirs))
        for robot in team.values()
    )
    keeper_ids = game.our_keeper, game.their_keeper
    return Moment(
        world.field,
        InitialBall.from_state(world.ball.state),
        robots,
        keeper_ids if color is Color.BLUE else keeper_ids[::-1],
        _select_command(game, color),
        game.placement_target,
        blue_defends_positive_x=color is not Color.BLUE,
    )


def _select_command(game: GameState, color: Color) -> Command:
    """Return the command that starts the phase of `game`, which is that of team `color`."""
    if game.phase is Phase.PLAY or game.ball_in_play:
        return Command.FORCE_START
    if game.phase in _TEAM_COMMANDS:
        return Command[f"{_TEAM_COMMANDS[game.phase]}_{(color if game.ours else color.opponent).name}"]
    return Command[game.phase.name]
