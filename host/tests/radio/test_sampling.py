import random
from array import array

import numpy as np

from golazo.radio.sampling import Sampler
from golazo_protocol import packet, request_codec, samples


def generate_responses(request, current_tick):
    """Simulate a robot whose first duty at each tick is the tick index modulo 10,000."""
    first_tick, packet_count = request_codec.read_request(request)
    count = min((current_tick - first_tick) & samples.TICK_MASK, packet_count * samples.PER_PACKET)
    for offset in range(0, max(count, 1), samples.PER_PACKET):
        data, packet_sample_count = (
            packet.create_packet(packet.SAMPLES),
            min(count - offset, samples.PER_PACKET),
        )
        samples.write_header(data, first_tick + offset, packet_sample_count, False)
        for slot in range(packet_sample_count):
            tick = (first_tick + offset + slot) & samples.TICK_MASK
            samples.write_sample(data, slot, array("h", [tick % 10_000] + [0] * 7), 0)
        packet.write_response_header(data, 0, packet.MORE if offset + packet_sample_count < count else 0)
        yield bytes(data)


def test_samples_are_complete_and_ordered_across_wraparound_with_loss_and_duplicates():
    rng, first_tick = random.Random(1), 65_000
    sampler = Sampler(0, first_tick)
    for elapsed_ms in range(0, 3000, 10):
        for request in sampler.build_requests(elapsed_ms / 1000):
            for data in generate_responses(request, first_tick + elapsed_ms):
                for _ in range(rng.choices((0, 1, 2), (1, 8, 1))[0]):
                    sampler.process_packet(data)
    result = sampler.take_samples()
    assert len(result.ticks) > 2800
    assert np.array_equal(result.ticks, np.arange(len(result.ticks)))
    assert np.array_equal(result.duties[:, 0], (first_tick + result.ticks) % 65_536 % 10_000)
