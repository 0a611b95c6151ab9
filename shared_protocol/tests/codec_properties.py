"""Seeded property tests of the codec, for both interpreters. Prints a CRC-32 of all encoded frames."""

from array import array
from binascii import crc32

from golazo_protocol import command_codec, packet, request_codec, samples, telemetry
from golazo_protocol.framing import Deframer, encode_frame

rng_state, digest = 1, 0


def draw_integer(low, high):
    """Return an integer in [`low`, `high`], a bound with probability 1/8, equal on both interpreters."""
    global rng_state
    rng_state = (rng_state * 6364136223846793005 + 1442695040888963407) % 2**64
    return (
        (low, high)[rng_state >> 60] if rng_state >> 61 == 0 else low + (rng_state >> 24) % (high - low + 1)
    )


def round_trip_frame(data):
    global digest
    line = encode_frame(data)
    assert all(32 < byte < 127 for byte in line[:-1])
    digest = crc32(line, digest)
    (received,) = Deframer().decode_bytes(line)
    assert received == data
    return received


def check_each_robot_decodes_its_own_command():
    data, command, first_id = (
        command_codec.create_commands_packet(),
        array("i", [0] * command_codec.COMMAND_FIELD_COUNT),
        draw_integer(0, 15),
    )
    sent = {}
    for slot in range(draw_integer(1, 3)):
        speeds = [draw_integer(-40_000, 40_000) for _ in range(3)]
        other_fields = [
            draw_integer(0, 7) << 5,
            draw_integer(30, 7650),
            draw_integer(0, 7),
            draw_integer(0, 31),
        ]
        command_codec.write_command(data, slot, (first_id + slot) % 16, *(speeds + other_fields))
        sent[(first_id + slot) % 16] = speeds, other_fields
    data = round_trip_frame(data)
    for robot in range(16):
        offset = command_codec.find_command_offset(data, robot)
        assert bool(offset) == (robot in sent)
        if offset:
            command_codec.read_command(data, offset, command)
            speeds, (flags, kick, number, dribble) = sent[robot]
            assert list(command[1:4]) == [min(max(speed, -32767), 32767) for speed in speeds]
            assert (
                command[command_codec.FLAGS],
                command[command_codec.KICK_NUMBER],
                command[command_codec.DRIBBLE],
            ) == (
                flags,
                number,
                dribble,
            )
            assert 0 <= kick - command[command_codec.KICK_SPEED] < command_codec.KICK_STEP_MM_S


def check_wheel_commands_never_kick():
    command, robot = array("i", [1] * command_codec.COMMAND_FIELD_COUNT), draw_integer(0, 15)
    values = [draw_integer(-10_000, 10_000) for _ in range(4)]
    for build_packet, tolerance in (
        (command_codec.build_duties_packet, 0),
        (command_codec.build_wheel_speeds_packet, 10),
    ):
        data = round_trip_frame(build_packet(robot, values))
        assert not command_codec.find_command_offset(data, (robot + 1) % 16)
        command_codec.read_command(data, command_codec.find_command_offset(data, robot), command)
        assert all(
            abs(command[command_codec.VALUES + wheel] - values[wheel]) <= tolerance for wheel in range(4)
        )
        assert list(command[command_codec.FLAGS :]) == [0, 0, 0, 0]


def check_request_and_result_round_trip():
    robot, index, value, count = (
        draw_integer(0, 15),
        draw_integer(0, 65535),
        draw_integer(-(2**30), 2**30),
        draw_integer(0, 65535),
    )
    data = request_codec.build_request(packet.SET, robot, index, value)
    packet.write_host_header(data, draw_integer(0, 255), draw_integer(0, 255), count)
    data = round_trip_frame(data)
    assert (packet.get_kind(data), request_codec.get_robot_id(data), packet.get_sequence_number(data)) == (
        packet.SET,
        robot,
        count,
    )
    assert request_codec.read_request(data) == (index, value)
    assert request_codec.read_result(round_trip_frame(request_codec.build_result(count, 2, value))) == (
        count,
        2,
        value,
    )


def check_telemetry_round_trip():
    data = packet.create_packet(packet.TELEMETRY)
    wheels = [
        (draw_integer(-30_000, 30_000) * 20, draw_integer(-100, 100), draw_integer(0, 255)) for _ in range(4)
    ]
    status = tuple(draw_integer(0, maximum) for maximum in (36_300, 255, 15, 2**23 - 1, 255, 65535, 999))
    for index, wheel in enumerate(wheels):
        telemetry.write_wheel(data, index, *wheel)
    telemetry.write_status(data, *status)
    data = round_trip_frame(data)
    assert [telemetry.read_wheel(data, index) for index in range(4)] == wheels
    assert telemetry.read_status(data) == status


def check_samples_round_trip():
    data, header = packet.create_packet(packet.SAMPLES), (draw_integer(0, 65535), 2, bool(draw_integer(0, 1)))
    fields = [
        draw_integer(-10_000, samples.BRAKING) if offset % 8 < 4 else draw_integer(-511, 511)
        for offset in range(16)
    ]
    samples.write_header(data, *header)
    for slot in range(2):
        samples.write_sample(data, slot, array("h", fields), 8 * slot)
    data = round_trip_frame(data)
    assert samples.read_header(data) == header
    assert samples.read_sample(data, 0) + samples.read_sample(data, 1) == fields


def check_corruption_loses_only_one_frame():
    packets = [bytes(draw_integer(0, 255) for _ in range(32)) for _ in range(3)]
    middle = bytearray(encode_frame(packets[1]))
    middle[draw_integer(0, 48)] ^= draw_integer(1, 255)
    noise = bytes(draw_integer(0, 255) for _ in range(draw_integer(0, 60)))
    stream = (
        noise + encode_frame(packets[0]) + middle[: draw_integer(1, 50)] + noise + encode_frame(packets[2])
    )
    deframer, found = Deframer(), []
    while stream:
        size = draw_integer(1, 70)
        found += deframer.decode_bytes(bytes(stream[:size]))
        stream = stream[size:]
    assert found == [packets[0], packets[2]]


for _ in range(300):
    check_each_robot_decodes_its_own_command()
    check_wheel_commands_never_kick()
    check_request_and_result_round_trip()
    check_telemetry_round_trip()
    check_samples_round_trip()
    check_corruption_loses_only_one_frame()
print(digest)
