"""The Nucleo-F767ZI's wiring. Every output is safe when low, and has a pull-down on the robot."""

# For each wheel, counter-clockwise from the front left.
ENCODERS = ((1, "PE9", "PE11"), (4, "PD12", "PD13"), (8, "PC6", "PC7"), (3, "PA6", "PA7"))  # timer, A, B
MOTOR_PWM = ((2, 1, "PA0"), (2, 3, "PB10"), (2, 4, "PB11"), (12, 2, "PB15"))  # timer, channel, pin
MOTOR_REVERSE = ("PE7", "PE8", "PE10", "PE12")
MOTOR_RUN = ("PE14", "PE15", "PE0", "PE2")  # low brakes

DRIBBLER_PWM = (13, 1, "PF8")
BREAKBEAM = "PF12"  # high when the beam is broken

KICK_COIL = "PE5"  # timer 9, channel 1
CHIP_COIL = "PE6"  # timer 9, channel 2
CHARGE = "PF13"
HOLD_CHARGE = "PF14"  # low drains the capacitor through its resistor

BATTERY_SENSE = "PA3"
BATTERY_FULL_SCALE_MV = 36_300  # a divider of 11 to 1 on a 3.3 V converter
CAPACITOR_SENSE = "PC0"
CAPACITOR_FULL_SCALE_V = 333  # 101 to 1

RADIO_SPI = 3  # SCK PB3, MISO PB4, MOSI PB5
RADIO_SELECT = "PA4"
RADIO_ENABLE = "PD14"
RADIO_INTERRUPT = "PD15"
