"""The electrical interface of a simulated robot, for firmware that runs outside the simulator."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from golazo_tools.simulator.spec import compute_kick_speed


class Pins:
    """The inputs and outputs of one robot. Write inputs, call `Simulator.advance(0.001)`, read outputs.

    The arrays are views of the simulator state, with one element per wheel.

    Attributes:
        duty: Input: the motor duty, from -1 to 1.
        brake: Input: shorts the winding, and overrides `duty`.
        counts: Output: the cumulative encoder count.
        wheel_speeds: Ground truth, which firmware cannot read, in rad/s.
        currents: Ground truth: the motor current in A.
        temperatures: Ground truth: the winding temperature in °C.
        kicker_response: Maps the nominal speed of a pulse in m/s, and whether it chips, to the true speed.
    """

    def __init__(self, robot: NDArray[Any]) -> None:
        self._robot = robot[0]
        wheels = robot["wheels"][0]
        self.duty: NDArray[Any] = wheels["duty"]
        self.brake: NDArray[Any] = wheels["is_braking"]
        self.counts: NDArray[Any] = wheels["encoder_count"]
        self.wheel_speeds: NDArray[Any] = wheels["speed"]
        self.currents: NDArray[Any] = wheels["current"]
        self.temperatures: NDArray[Any] = wheels["winding_c"]
        self.kicker_response: Callable[[float, bool], float] = lambda speed, _: speed

    @property
    def breakbeam(self) -> bool:
        """Whether the ball interrupts the breakbeam."""
        return bool(self._robot["is_beam_broken"])

    @property
    def dribbler(self) -> float:
        """The dribbler speed as a fraction of full speed."""
        return float(self._robot["dribbler_level"])

    @dribbler.setter
    def dribbler(self, level: float) -> None:
        self._robot["dribbler_level"] = level

    @property
    def battery(self) -> float:
        """The battery voltage in V."""
        return float(self._robot["battery"])

    @battery.setter
    def battery(self, volts: float) -> None:
        self._robot["battery"] = volts

    @property
    def suspended(self) -> bool:
        """Whether the robot is on a stand, with no contact between wheels and floor."""
        return bool(self._robot["is_suspended"])

    @suspended.setter
    def suspended(self, suspended: bool) -> None:
        self._robot["is_suspended"] = suspended

    @property
    def is_pin_controlled(self) -> bool:
        """Whether these inputs control the robot, instead of its built-in controller and radio."""
        return bool(self._robot["is_pin_controlled"])

    @is_pin_controlled.setter
    def is_pin_controlled(self, enabled: bool) -> None:
        self._robot["is_pin_controlled"] = enabled

    def kick(self, pulse: float, volts: float, chip: bool = False) -> None:
        """Apply one coil pulse, which takes effect in the next tick.

        Args:
            pulse: The pulse duration in seconds.
            volts: The capacitor voltage at the start of the pulse.
            chip: Whether to fire the chipper instead of the flat kicker.
        """
        self._robot["kick_speed"] = self.kicker_response(compute_kick_speed(pulse, volts), chip)
        self._robot["is_chip"] = chip

    def jam(self, wheel: int, jammed: bool = True) -> None:
        """Block or release a wheel.

        Args:
            wheel: The wheel index, 0 to 3.
            jammed: True to block the wheel, False to release it.
        """
        self._robot["wheels"][wheel]["is_jammed"] = jammed
