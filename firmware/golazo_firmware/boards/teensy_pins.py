"""The Teensy 4.1's wiring. Every output is safe when low, and has a pull-down on the robot."""

# For each wheel, counter-clockwise from the front left.
ENCODERS = (("D2", "D3"), ("D4", "D33"), ("D7", "D8"), ("D0", "D1"))  # A, B
MOTOR_PWM = ("D5", "D6", "D22", "D23")
MOTOR_REVERSE = ("D24", "D25", "D26", "D27")
MOTOR_RUN = ("D34", "D35", "D38", "D39")  # low brakes

DRIBBLER_PWM = "D36"
BREAKBEAM = "D16"  # high when the beam is broken

KICK_COIL = "D18"  # quad timer 3, channel 1
CHIP_COIL = "D19"  # quad timer 3, channel 0
CHARGE = "D20"
HOLD_CHARGE = "D21"  # low drains the capacitor through its resistor

BATTERY_SENSE = "D14"
BATTERY_FULL_SCALE_MV = 36_300  # a divider of 11 to 1 on a 3.3 V converter
CAPACITOR_SENSE = "D15"
CAPACITOR_FULL_SCALE_V = 333  # 101 to 1

RADIO_SPI = 0  # SCK D13, MISO D12, MOSI D11
RADIO_SELECT = "D10"
RADIO_ENABLE = "D9"
RADIO_INTERRUPT = "D32"

GREEN_LED = "D40"  # the board's own LED is on SCK
RED_LED = "D41"
