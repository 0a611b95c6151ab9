import runpy
from pathlib import Path

from golazo_protocol import faults, framing, packet
from golazo_protocol.framing import Deframer, encode_frame
from golazo_tools.flash.image import BoardRole
from golazo_tools.testbench import micropython
from golazo_tools.testbench.bench import build_flashed_files

PROPERTY_TESTS_PATH = Path(__file__).with_name("codec_properties.py")


def test_codec_properties_hold_with_identical_output_on_both_interpreters(capsys):
    runpy.run_path(str(PROPERTY_TESTS_PATH))
    host_only = {"golazo_protocol/framing.py": Path(framing.__file__).read_bytes()}
    assert (
        micropython.run_script(
            PROPERTY_TESTS_PATH.read_text(), build_flashed_files(BoardRole.ROBOT) | host_only
        )
        == capsys.readouterr().out
    )


def test_packet_of_another_version_has_kind_zero():
    data = packet.create_packet(packet.COMMANDS)
    data[0] += 16
    assert packet.get_kind(data) == 0


def test_deframer_discards_input_without_valid_frames():
    deframer = Deframer()
    for _ in range(100):
        assert deframer.decode_bytes(b"#" + b"A" * 10_000) == []
    assert deframer.decode_bytes(encode_frame(bytes(32))) == [bytes(32)]


def test_fault_names_include_the_wheel_name():
    bits = faults.STALL << 1 | faults.ENCODER_REVERSED << 3 | faults.WATCHDOG_RESET
    assert faults.get_fault_names(bits) == (
        "stall_rear_left",
        "encoder_reversed_front_right",
        "watchdog_reset",
    )
