"""The response to missing commands. The robot runs this file and the simulator compiles it with Numba."""

from golazo_protocol.hints import const, machine_code

STOP_MS = const(90)  # with the base station's delay, within 100 ms of the host's last command
DISARM_MS = const(1000)  # the wheels have stopped by then

NO_ACTION = const(0)
STOP = const(1)  # decelerate under speed control, disarm the kicker and stop the dribbler
DISARM = const(2)  # short the windings and drain the capacitor


@machine_code
def get_timeout_action(command_age_ms: int) -> int:
    """Return the action for the tick in which the last command becomes `command_age_ms` old."""
    if command_age_ms == STOP_MS:
        return STOP
    return DISARM if command_age_ms == DISARM_MS else NO_ACTION
