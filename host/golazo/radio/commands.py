"""Encodes `RobotCommand`s as radio packets."""

import math
from collections.abc import Sequence

from golazo.model.commands import RobotCommand
from golazo_protocol import command_codec


def pack_commands(
    commands: Sequence[RobotCommand], flags: int = command_codec.CHARGE, kick_number: int = 0
) -> list[bytearray]:
    """Return unstamped packets for `commands`. `flags` and `kick_number` apply to each command."""
    packets = []
    for index, command in enumerate(commands):
        slot = index % command_codec.ROBOTS_PER_PACKET
        if slot == 0:
            packets.append(command_codec.create_commands_packet())
        values = (command.forward, command.left, command.spin, command.kick_speed, command.dribble)
        # A command with a non-finite value becomes a stop command.
        forward, left, spin, kick_speed, dribble = (
            values if math.isfinite(1000 * sum(map(abs, values))) else (0,) * 5
        )
        command_flags = flags & ~command_codec.CHARGE if command.discharge else flags
        command_codec.write_command(
            packets[-1],
            slot,
            command.id,
            round(forward * 1000),
            round(left * 1000),
            round(spin * 1000),
            command_flags | command_codec.CHIP if command.chip else command_flags,
            round(kick_speed * 1000),
            kick_number,
            round(dribble * command_codec.FULL_DRIBBLE),
        )
    return packets
