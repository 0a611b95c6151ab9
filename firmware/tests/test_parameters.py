import json
from binascii import crc32

from golazo_firmware import parameters
from golazo_firmware.robot import wheel_control


def build_parameter_file(**values):
    line = json.dumps(values).encode()
    return b"%s\n%08x\n" % (line, crc32(line))


def test_every_parameter_has_a_name_and_a_default_within_its_range():
    assert len(set(parameters.NAMES)) == len(parameters.DEFAULTS) == len(parameters.MAX_VALUES)
    assert all(parameters.is_in_range(index, value) for index, value in enumerate(parameters.DEFAULTS))
    assert parameters.NAMES[wheel_control.RAMP_CURRENT] == "ramp_current"
    assert parameters.NAMES[wheel_control.DEAD_ZONE + 3] == "dead_zone_front_right"
    assert parameters.NAMES[parameters.CHANNEL] == "channel"


def test_truncated_or_corrupt_file_is_rejected():
    content = parameters.encode_values(parameters.create_defaults())
    assert parameters.decode_values(content) == parameters.create_defaults()
    for offset in range(len(content)):
        assert parameters.decode_values(content[:offset]) is None
        assert (
            parameters.decode_values(content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :])
            is None
        )


def test_unknown_parameters_are_ignored_and_missing_ones_get_defaults():
    values = parameters.decode_values(build_parameter_file(format=1, id=7, retired=3))
    assert values[parameters.ID] == 7
    assert values[parameters.CHANNEL] == parameters.DEFAULTS[parameters.CHANNEL]


def test_out_of_range_value_or_unknown_format_is_rejected():
    assert parameters.decode_values(build_parameter_file(format=1, kp_front_left=10**9)) is None
    assert parameters.decode_values(build_parameter_file(format=2)) is None
