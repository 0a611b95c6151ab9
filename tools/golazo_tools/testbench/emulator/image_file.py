"""Reads and validates a MicroPython image in the Intel HEX or DfuSe format."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from golazo.model.errors import UserError
from golazo_tools.testbench.emulator.memory import FLASH_BASE, FLASH_BYTES, RAM_BASE, RAM_BYTES

_REMEDY = "download the .hex or .dfu file from https://micropython.org/download/NUCLEO_F767ZI/"
_REQUIRED_STRINGS = (b"MicroPython", b"NUCLEO-F767ZI")
_HEX_DATA, _HEX_END_OF_FILE, _HEX_LINEAR_ADDRESS = 0, 1, 4
_DFU_PREFIX = struct.Struct("<5sBIB")  # signature, version, size, target count
_DFU_TARGET = struct.Struct("<270xI")  # ends with the element count
_DFU_ELEMENT = struct.Struct("<II")  # address, size


def load_image(path: Path) -> bytes:
    """Return the content of the whole flash memory after programming the image at `path`."""
    try:
        return _build_flash_content(path.read_bytes())
    except OSError as error:
        raise UserError(f"cannot read the image {path} ({error.strerror}): {_REMEDY}") from error
    except ValueError as error:
        raise UserError(f"the image {path} {error}: {_REMEDY}") from error


def _build_flash_content(content: bytes) -> bytes:
    if not content.startswith((b":", b"DfuSe")):
        raise ValueError("is neither an Intel HEX nor a DfuSe file")
    flash = bytearray(b"\xff" * FLASH_BYTES)
    for address, data in _parse_hex(content) if content.startswith(b":") else _parse_dfu(content):
        offset = address - FLASH_BASE
        if not 0 <= offset <= FLASH_BYTES - len(data):
            raise ValueError(f"has data at {address:#010x}, outside the STM32F767's flash memory")
        flash[offset : offset + len(data)] = data
    if not all(text in flash for text in _REQUIRED_STRINGS):
        raise ValueError("is not MicroPython for the NUCLEO_F767ZI")
    stack_pointer, entry_point = struct.unpack_from("<II", flash)
    if not (0 < stack_pointer - RAM_BASE <= RAM_BYTES and 0 < entry_point - FLASH_BASE < FLASH_BYTES):
        raise ValueError(f"has no vector table at {FLASH_BASE:#010x}")
    return bytes(flash)


def _parse_hex(content: bytes) -> Iterator[tuple[int, bytes]]:
    base_address = 0
    for line_number, line in enumerate(content.split(), 1):
        try:
            record = bytes.fromhex(line.removeprefix(b":").decode())
        except ValueError:
            record = b""
        if not record or len(record) != record[0] + 5 or sum(record) & 0xFF:
            raise ValueError(f"is truncated or corrupt at line {line_number}")
        kind, data = record[3], record[4:-1]
        if kind == _HEX_END_OF_FILE:
            return
        if kind == _HEX_LINEAR_ADDRESS:
            base_address = int.from_bytes(data) << 16
        elif kind == _HEX_DATA:
            yield base_address + int.from_bytes(record[1:3]), data
    raise ValueError("is truncated, with no end-of-file record")


def _parse_dfu(content: bytes) -> Iterator[tuple[int, bytes]]:
    if zlib.crc32(content[:-4]) ^ 0xFFFF_FFFF != int.from_bytes(content[-4:], "little"):
        raise ValueError("is truncated or corrupt, with a wrong CRC")
    try:
        offset = _DFU_PREFIX.size
        for _ in range(_DFU_PREFIX.unpack_from(content)[3]):
            (element_count,) = _DFU_TARGET.unpack_from(content, offset)
            offset += _DFU_TARGET.size
            for _ in range(element_count):
                address, size = _DFU_ELEMENT.unpack_from(content, offset)
                offset += _DFU_ELEMENT.size + size
                yield address, content[offset - size : offset]
    except struct.error as error:
        raise ValueError("has a corrupt DfuSe header") from error
