"""The cause and remedy of each robot fault."""

_REMEDIES = {
    "stall": "the wheel is blocked, or its encoder has failed: unblock the wheel",
    "encoder_dead": "no counts while driven: check the encoder's connector, then the motor's, then for a jam",
    "encoder_reversed": "it counts against its motor: `golazo robot check --stand` finds the wiring",
    "motor_hot": "the current limit is reduced: let the motor cool",
    "battery_low": "replace the battery, or correct robot.battery_cells",
    "battery_overvoltage": "over 4.5 V per cell: check robot.battery_cells, and the battery's connector",
    "capacitor_overvoltage": "the charger does not stop: switch off, and do not touch the kicker",
    "charger_failed": "the voltage does not rise: check the charger and its sense wire",
    "drain_failed": "DANGER, the capacitor stays charged: measure it, then check the drain relay",
    "capacitor_sense_failed": "DANGER, the voltage is unknown: measure it, then check the sense wire",
    "parameters_damaged": "run `golazo flash`, which restores this computer's backup",
    "description_mismatch": "give `golazo flash` and this command the same --settings",
    "radio_failed": "the radio chip does not respond: check its connector and supply",
    "watchdog_reset": "the firmware restarted itself: `golazo robot clear` resets this fault",
}


def describe_fault(fault: str) -> str:
    """Return `fault` with its remedy. A wheel's fault matches by prefix."""
    return next(f"{fault}: {remedy}" for name, remedy in _REMEDIES.items() if fault.startswith(name))
