"""Reading an image, and the command line's errors for a wrong one."""

import struct
import sys
import zlib

import pytest

from golazo.model.errors import UserError
from golazo_tools.flash.boards import NUCLEO, TEENSY
from golazo_tools.testbench.emulator.image_file import load_image
from golazo_tools.testbench.emulator.memory import FLASH_BASE, FLASH_BYTES
from golazo_tools.testbench.emulator.requirements import validate_emulation


def encode_dfu(*elements):
    data = b"".join(struct.pack("<II", address, len(content)) + content for address, content in elements)
    target = struct.pack("<6sBI255sII", b"Target", 0, 1, b"ST", len(data), len(elements)) + data
    content = struct.pack("<5sBIB", b"DfuSe", 1, len(target) + 11, 1) + target + bytes(8) + b"UFD\x10"
    return content + struct.pack("<I", zlib.crc32(content) ^ 0xFFFF_FFFF)


@pytest.fixture
def program(build_program):
    return build_program("e7fe")


def test_hex_and_dfu_files_give_the_same_flash_content(tmp_path, program, encode_hex):
    (tmp_path / "a.hex").write_bytes(encode_hex(program))
    (tmp_path / "a.dfu").write_bytes(encode_dfu((FLASH_BASE, program[:9]), (FLASH_BASE + 9, program[9:])))
    expected = program.ljust(FLASH_BYTES, b"\xff")
    assert load_image(tmp_path / "a.hex") == load_image(tmp_path / "a.dfu") == expected


@pytest.mark.parametrize(
    ("create_content", "cause"),
    [
        (lambda program, encode: b"", "neither an Intel HEX nor a DfuSe"),
        (lambda program, encode: b"\x7fELF" + program, "neither an Intel HEX nor a DfuSe"),
        (lambda program, encode: encode(program)[:300], "truncated or corrupt at line 8"),
        (lambda program, encode: encode(program).replace(b"0820", b"0821"), "corrupt at line 2"),
        (lambda program, encode: b":\xff\xfe", "corrupt at line 1"),
        (lambda program, encode: encode(program)[:-13], "no end-of-file record"),
        (lambda program, encode: encode(program, 0x6000_0000), "0x60000000, outside"),
        (lambda program, encode: encode(program, FLASH_BASE + 0x2_0000), "no vector table"),
        (lambda program, encode: encode(program.replace(b"F767ZI", b"F746ZG")), "not MicroPython for the"),
        (lambda program, encode: encode_dfu((FLASH_BASE, program))[:-40], "wrong CRC"),
    ],
)
def test_a_wrong_image_is_refused_with_its_cause_and_the_download_page(
    tmp_path, program, encode_hex, create_content, cause
):
    path = tmp_path / "image"
    path.write_bytes(create_content(program, encode_hex))
    with pytest.raises(UserError, match=f"{cause}.*micropython.org/download/NUCLEO_F767ZI"):
        load_image(path)


def test_a_missing_extra_and_another_board_are_refused(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="teensy41 cannot be emulated"):
        validate_emulation(tmp_path / "a.hex", TEENSY)
    monkeypatch.setitem(sys.modules, "unicorn", None)
    with pytest.raises(UserError, match=r"pip install 'golazo\[emulator\]'"):
        validate_emulation(tmp_path / "a.hex", NUCLEO)


def test_the_board_command_prints_one_line_and_exits_with_status_2(tmp_path, run_golazo_process):
    arguments = ["board", "--link", tmp_path / "port", "--image", tmp_path / "missing.hex"]
    result = run_golazo_process(*arguments)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "cannot read the image" in result.stderr
