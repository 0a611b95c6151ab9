"""Codec for referee packets."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from golazo.league.codecs import events
from golazo.league.codecs.common import (
    MAX_DISTANCE_M,
    MM_PER_M,
    US_PER_S,
    PacketDecodeError,
    decode_text,
    parse_packet,
    to_microseconds,
)
from golazo.league.proto import referee_pb2
from golazo.model.events import GameEvent
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage, TeamInfo

_COMMANDS = {command.value: command for command in Command}
_STAGES = {stage.value: stage for stage in Stage}
_UINT32_MODULUS = 2**32


def decode_message(payload: bytes) -> RefereeMessage:
    """Decode `payload`. An unknown command becomes HALT and an unknown stage half time: both stop robots."""
    packet = parse_packet(referee_pb2.Referee, payload)
    has_field = packet.HasField
    message = RefereeMessage(
        sent=packet.packet_timestamp / US_PER_S,
        stage=_STAGES.get(packet.stage, Stage.NORMAL_HALF_TIME),
        command=_COMMANDS.get(packet.command, Command.HALT),
        command_counter=packet.command_counter,
        command_time=packet.command_timestamp / US_PER_S,
        blue=_decode_team_info(packet.blue),
        yellow=_decode_team_info(packet.yellow),
        source=decode_text(packet.source_identifier),
    )
    if has_field("blue_team_on_positive_half"):
        message.blue_defends_positive_x = packet.blue_team_on_positive_half
    if has_field("stage_time_left"):
        message.stage_time_left = packet.stage_time_left / US_PER_S
    if has_field("current_action_time_remaining"):
        message.action_time_left = packet.current_action_time_remaining / US_PER_S
    if has_field("next_command"):
        message.next_command = _COMMANDS.get(packet.next_command)
    if has_field("designated_position"):
        target = Vec(packet.designated_position.x / MM_PER_M, packet.designated_position.y / MM_PER_M)
        message.designated_position = target if target.length < MAX_DISTANCE_M else None
    if packet.game_events:
        message.events = tuple(_decode_valid_events(packet.game_events))
    return message


def encode_message(message: RefereeMessage, epoch: float = 0.0) -> bytes:
    """Serialize `message`, adding `epoch` seconds to its timestamps."""
    packet = referee_pb2.Referee(
        packet_timestamp=max(0, to_microseconds(message.sent + epoch)),
        stage=message.stage,
        command=message.command,
        command_counter=message.command_counter % _UINT32_MODULUS,
        command_timestamp=max(0, to_microseconds(message.command_time + epoch)),
        blue_team_on_positive_half=message.blue_defends_positive_x,
        next_command=message.next_command,
        game_events=[events.encode_event(event, epoch) for event in message.events],
        source_identifier=message.source.encode() or None,
    )
    _encode_team_info(packet.blue, message.blue)
    _encode_team_info(packet.yellow, message.yellow)
    if message.stage_time_left is not None:
        packet.stage_time_left = to_microseconds(message.stage_time_left)
    if message.action_time_left is not None:
        packet.current_action_time_remaining = to_microseconds(message.action_time_left)
    if (target := message.designated_position) is not None:
        packet.designated_position.x, packet.designated_position.y = target.x * MM_PER_M, target.y * MM_PER_M
    return packet.SerializeToString()


def _decode_valid_events(payloads: Iterable[bytes]) -> Iterator[GameEvent]:
    """Yield the decoded events of `payloads`, skipping malformed ones."""
    for payload in payloads:
        with suppress(PacketDecodeError):
            yield events.decode_event(payload)


def _decode_team_info(team: referee_pb2.Referee.Team) -> TeamInfo:
    set_fields = {descriptor.name: value for descriptor, value in team.ListFields()}
    return TeamInfo(
        name=decode_text(team.name),
        score=team.score,
        keeper=team.goalkeeper,
        max_robots=set_fields.get("max_allowed_bots"),
        fouls=team.foul_counter,
        yellow_cards=team.yellow_cards,
        yellow_card_times=tuple([remaining / US_PER_S for remaining in team.yellow_card_times]),
        red_cards=team.red_cards,
        timeouts=team.timeouts,
        timeout_time=team.timeout_time / US_PER_S,
        can_place_ball=team.can_place_ball,
        placement_failures=team.ball_placement_failures,
        substitutions_left=set_fields.get("bot_substitutions_left"),
        substitution_requested=set_fields.get("bot_substitution_intent", False),
    )


def _encode_team_info(team: referee_pb2.Referee.Team, info: TeamInfo) -> None:
    team.name, team.score, team.goalkeeper = info.name.encode(), info.score, info.keeper
    team.foul_counter, team.yellow_cards, team.red_cards = info.fouls, info.yellow_cards, info.red_cards
    team.yellow_card_times.extend(
        sorted(max(0, to_microseconds(remaining)) for remaining in info.yellow_card_times)
    )
    team.timeouts, team.timeout_time = info.timeouts, max(0, to_microseconds(info.timeout_time))
    team.can_place_ball, team.ball_placement_failures = info.can_place_ball, info.placement_failures
    if info.max_robots is not None:
        team.max_allowed_bots = max(0, info.max_robots)
    if info.substitutions_left is not None:
        team.bot_substitutions_left = max(0, info.substitutions_left)
    if info.substitution_requested:
        team.bot_substitution_intent = True
