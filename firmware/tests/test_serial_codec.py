import random

from golazo_firmware.drivers.serial_codec import FrameDecoder, FrameEncoder
from golazo_protocol.framing import encode_frame


def decode_stream(stream, rng):
    decoder, packets = FrameDecoder(128), []
    while stream:
        chunk = stream[: rng.randint(1, 128)]
        stream = stream[len(chunk) :]
        decoder.input_buffer[: len(chunk)] = chunk
        decoder.set_input_length(len(chunk))
        while packet := decoder.decode_packet():
            packets.append(bytes(packet))
    return packets


def test_the_board_encodes_and_decodes_the_frames_of_the_host():
    rng, encoder = random.Random(1), FrameEncoder()
    packets = [bytes(32), b"\xff" * 32, *(rng.randbytes(32) for _ in range(200))]
    frames = [encode_frame(packet) for packet in packets]
    assert [bytes(encoder.encode_packet(packet)) for packet in packets] == frames
    assert decode_stream(b"".join(frames), rng) == packets


def test_corrupt_or_truncated_frame_loses_only_that_frame():
    rng = random.Random(2)
    for index in range(49):
        first, damaged, last = (rng.randbytes(32) for _ in range(3))
        changed = bytearray(encode_frame(damaged))
        changed[index] ^= rng.randint(1, 255)
        stream = (
            rng.randbytes(60)
            + encode_frame(first)
            + changed
            + encode_frame(damaged)[:index]
            + encode_frame(last)
        )
        assert decode_stream(stream, rng) == [first, last]
