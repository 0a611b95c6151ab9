"""Stability margins of the firmware's discrete-time PI wheel speed loop."""

from typing import NamedTuple

import numpy as np

from golazo_tools.simulator.state import TICK_S

_FILTER_COEFFICIENT = 0.25  # weight of a new sample in the firmware's low-pass speed filter
_FREQUENCIES_RAD_S = np.geomspace(0.1, np.pi / TICK_S, 1000)


class Margins(NamedTuple):
    """Stability margins of one loop. The field names are `--json` keys."""

    phase: float  # degrees
    gain: float  # dB
    crossover: float  # rad/s


def compute_margins(kp: float, ki: float, gain: float, time_constant: float, delay: float) -> Margins:
    """Return the margins of a PI loop around a first-order motor with `time_constant` and `delay` in s.

    `gain` is in rad/s per V, `kp` in V per rad/s, and `ki` in V per rad.
    """
    s = 1j * _FREQUENCIES_RAD_S
    unit_delay = np.exp(-s * TICK_S)
    controller = kp + ki * TICK_S * unit_delay / (1 - unit_delay)
    speed_filter = _FILTER_COEFFICIENT / (1 - (1 - _FILTER_COEFFICIENT) * unit_delay)
    # Encoder averaging and the zero-order hold of the duty each add half a tick of delay.
    open_loop = controller * speed_filter * unit_delay * np.exp(-s * delay) * gain / (1 + s * time_constant)
    magnitude, phase = np.abs(open_loop), np.degrees(np.unwrap(np.angle(open_loop)))
    gain_crossover_index = int(np.argmax(magnitude < 1))
    phase_crossover_index = int(np.argmax(phase < -180))
    return Margins(
        180 + float(phase[gain_crossover_index]),
        -20 * float(np.log10(magnitude[phase_crossover_index])),
        float(_FREQUENCIES_RAD_S[gain_crossover_index]),
    )
