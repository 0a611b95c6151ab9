"""Thermal protection: each winding's temperature from its estimated current, and its current limit.

The robot runs this file and the simulator compiles it with Numba, so it uses only what both support. All
state is one `array('i')` from `create_thermal_state`.
"""

from array import array

from golazo_firmware.robot.wheel_control import CURRENT, CURRENT_LIMIT, RESISTANCE
from golazo_protocol.hints import const, machine_code

STEP_MS = const(8)  # the period of `update_thermal_limit` for each wheel
AMBIENT_C = const(30)  # a warm indoor venue
_DERATING_RANGE_K = const(15)  # above _HOT, over which the current limit falls to _DERATED_CURRENT
# A reset loses the estimate, and the motors may be hot. Starting this far below _HOT keeps them below their
# rating even after an immediate power cycle at the limit, and leaves full current for the first acceleration.
_POWER_ON_MARGIN_K = const(5)
_MAX_COPPER_C = const(280)  # twice the resistance at 25 °C; bounds the estimated losses
_KELVIN = const(100_000)  # temperatures are kept in steps of 10 µK

# Offsets in the state, with one element per wheel.
WINDING_C = const(0)
FAULT_ACTIVE = const(4)  # 1 while `motor_hot` is reported
_FAST_RISE = const(8)  # winding above housing
_SLOW_RISE = const(12)  # housing above ambient
# Constants from the robot's description.
_CONSTANTS = const(16)
_WINDING_MILLIOHMS = const(16)  # at 25 °C; copper adds 1/255 for each kelvin
_FAST_PER_MILLIWATT = const(17)  # thermal resistance, in 0.01 K/W
_FAST_STEPS = const(18)  # time constant, in STEP_MS
_SLOW_PER_MILLIWATT = const(19)
_SLOW_STEPS = const(20)
_MAX_DECIAMPS = const(21)  # above the current limit; keeps the sums within 31 bits
_HOT = const(22)  # °C
PEAK_CURRENT = const(23)  # mA
_DERATED_CURRENT = const(24)  # mA, about half the continuous rating
THERMAL_STATE_SIZE = const(25)


def create_thermal_state(constants: "list[int]", *, may_be_hot: bool) -> "array[int]":
    """Return the state of four motors in equilibrium: just below derating if `may_be_hot`, else ambient."""
    thermal = array("i", [0] * _CONSTANTS + constants)
    initial_c = thermal[_HOT] - _POWER_ON_MARGIN_K if may_be_hot else AMBIENT_C
    rise, slow_share = (initial_c - AMBIENT_C) * _KELVIN, thermal[_SLOW_PER_MILLIWATT]
    slow_rise = rise // (thermal[_FAST_PER_MILLIWATT] + slow_share) * slow_share
    for wheel in range(4):
        thermal[WINDING_C + wheel] = initial_c
        thermal[_FAST_RISE + wheel] = rise - slow_rise
        thermal[_SLOW_RISE + wheel] = slow_rise
    return thermal


@machine_code
def update_thermal_limit(thermal: "array[int]", drive: "array[int]", wheel: int) -> None:
    """Advance the estimate for `wheel` by STEP_MS, and write its CURRENT_LIMIT in `drive`."""
    cold_milliohms = drive[RESISTANCE]
    added_milliohms = (
        thermal[_WINDING_MILLIOHMS] * (min(thermal[WINDING_C + wheel], _MAX_COPPER_C) - 25) // 255
    )
    centiamps = abs(drive[CURRENT + wheel]) // 10 * cold_milliohms // (cold_milliohms + added_milliohms)
    deciamps = min((centiamps + 5) // 10, thermal[_MAX_DECIAMPS])
    milliwatts = deciamps * deciamps * (thermal[_WINDING_MILLIOHMS] + added_milliohms) // 100
    fast_rise = thermal[_FAST_RISE + wheel]
    fast_rise += (milliwatts * thermal[_FAST_PER_MILLIWATT] - fast_rise) // thermal[_FAST_STEPS]
    slow_rise = thermal[_SLOW_RISE + wheel]
    slow_rise += (milliwatts * thermal[_SLOW_PER_MILLIWATT] - slow_rise) // thermal[_SLOW_STEPS]
    celsius = AMBIENT_C + (fast_rise + slow_rise) // _KELVIN
    thermal[_FAST_RISE + wheel] = fast_rise
    thermal[_SLOW_RISE + wheel] = slow_rise
    thermal[WINDING_C + wheel] = celsius
    excess_k = celsius - thermal[_HOT]
    if excess_k:  # one kelvin of hysteresis
        thermal[FAULT_ACTIVE + wheel] = 1 if excess_k > 0 else 0
    margin = min(max(_DERATING_RANGE_K - excess_k, 0), _DERATING_RANGE_K)
    extra_current = (thermal[PEAK_CURRENT] - thermal[_DERATED_CURRENT]) * margin // _DERATING_RANGE_K
    drive[CURRENT_LIMIT + wheel] = thermal[_DERATED_CURRENT] + extra_current
