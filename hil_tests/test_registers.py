"""The firmware's settings of the STM32F767's registers, decoded according to ST's definitions."""

import math

import pytest

from golazo_firmware import parameters
from golazo_protocol import packet, request_codec

ADC_CCR = 0x4001_2304
APB2_CLOCK_HZ = 108e6
GPIOA_PUPDR, GPIO_STRIDE, PULL_UP = 0x4002_000C, 0x400, 1
CCMR1_ADDRESS_AND_CLOCK_HZ = {
    1: (0x4001_0018, 216e6),
    3: (0x4000_0418, 108e6),
    4: (0x4000_0818, 108e6),
    8: (0x4001_0418, 216e6),
}
FILTER_CLOCK_CYCLES = (0, 2, 4, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128, 160, 192, 256)  # by ICxF
MIN_ENCODER_PULSE_S = math.pi / 780 / 1024  # at 780 rad/s, with 1024 lines


@pytest.mark.nucleo_only("STM32 registers")
def test_the_adc_clock_is_within_its_limit_of_36_mhz(board, remote):
    prescaler = 2 * (1 + (board.read_register(ADC_CCR) >> 16 & 3))
    assert APB2_CLOCK_HZ / prescaler == 27e6


@pytest.mark.nucleo_only("STM32 registers")
def test_encoder_inputs_have_pull_ups_and_filters_that_pass_the_maximum_frequency(board, remote):
    for timer, *encoder_pins in board.definition.pins["ENCODERS"]:
        address, clock_hz = CCMR1_ADDRESS_AND_CLOCK_HZ[timer]
        for channel_index, pin in enumerate(encoder_pins):
            pulls = board.read_register(GPIOA_PUPDR + GPIO_STRIDE * (ord(pin[1]) - ord("A")))
            assert pulls >> 2 * int(pin[2:]) & 3 == PULL_UP
            channel_bits = board.read_register(address) >> 8 * channel_index & 0xFF
            assert channel_bits & 15 == 1  # still a direct input without a prescaler
            assert 0.5e-6 < FILTER_CLOCK_CYCLES[channel_bits >> 4] / clock_hz < MIN_ENCODER_PULSE_S / 4


@pytest.mark.nucleo_only("the IWDG's delayed reload")
def test_save_extends_the_watchdog_timeout_and_then_restores_it(bench, board, remote):
    remote.set_parameter(parameters.KICK_EFFORT, 130)
    remote.connection.send([request_codec.build_request(packet.SAVE, 3)])
    remaining_us = []
    for _ in range(400):
        bench.wait(0.001)
        remaining_us.append(board.watchdog_remaining_us)
    assert max(remaining_us) == pytest.approx(10e6, rel=0.01)
    assert remaining_us[-1] == pytest.approx(100e3, rel=0.03)
    assert board.watchdog_reset_count == 0
