import struct

import pytest

from golazo_tools.testbench.emulator.memory import FLASH_BASE

STACK_TOP = 0x2008_0000
VECTOR_COUNT = 128


@pytest.fixture
def build_program():
    """Return a function that links Thumb code, in hexadecimal halfwords, behind a vector table."""

    def build(main, handlers=None):
        vectors, code = [STACK_TOP] + [0] * (VECTOR_COUNT - 1), b""
        for number, halfwords in {1: main, **(handlers or {})}.items():
            vectors[number] = FLASH_BASE + 4 * VECTOR_COUNT + len(code) | 1
            code += b"".join(struct.pack("<H", int(halfword, 16)) for halfword in halfwords.split())
        return struct.pack(f"<{VECTOR_COUNT}I", *vectors) + code + b"MicroPython NUCLEO-F767ZI"

    return build


@pytest.fixture
def encode_hex():
    def encode_record(kind, address, data):
        record = bytes([len(data)]) + address.to_bytes(2) + bytes([kind]) + data
        return b":" + (record + bytes([-sum(record) & 0xFF])).hex().upper().encode() + b"\r\n"

    def encode(content, base=FLASH_BASE):
        records = [encode_record(0, offset, content[offset:][:16]) for offset in range(0, len(content), 16)]
        return b"".join([encode_record(4, 0, (base >> 16).to_bytes(2)), *records, encode_record(1, 0, b"")])

    return encode
