"""The functions of each supported chip's pins. The virtual boards import this module in MicroPython."""

# Nucleo-F767ZI: the pins that MicroPython's board file defines, and those that the board itself uses.
_NUCLEO_UNDEFINED_PINS = "PA8 PC14 PC15 PD10 PF11 PG4 PG5 PG8 PG10 PG12 PG15"
NUCLEO_PINS = tuple(
    f"P{port}{number}"
    for port in "ABCDEFG"
    for number in range(16)
    if f"P{port}{number}" not in _NUCLEO_UNDEFINED_PINS.split()
)
NUCLEO_RESERVED_PINS = {
    "USB": "PA9 PA10 PA11 PA12",
    "the ST-Link": "PA13 PA14 PD8 PD9",
    "the board's LEDs": "PB0 PB7 PB14",
    "the user button": "PC13",
}
NUCLEO_SPI_PINS = {3: "PB3 PB4 PB5"}
NUCLEO_ADC_PINS = "PA0 PA1 PA2 PA3 PA4 PA5 PA6 PA7 PB0 PB1 PC0 PC1 PC2 PC3 PC4 PC5"  # the inputs of ADC1
NUCLEO_TIMER_PINS = {  # for each channel of each timer
    1: ("PA8 PE9", "PA9 PE11", "PA10 PE13", "PA11 PE14"),
    2: ("PA0 PA5 PA15", "PA1 PB3", "PA2 PB10", "PA3 PB11"),
    3: ("PA6 PB4 PC6", "PA7 PB5 PC7", "PB0 PC8", "PB1 PC9"),
    4: ("PB6 PD12", "PB7 PD13", "PB8 PD14", "PB9 PD15"),
    5: ("PA0", "PA1", "PA2", "PA3"),
    8: ("PC6", "PC7", "PC8", "PC9"),
    9: ("PA2 PE5", "PA3 PE6"),
    10: ("PB8 PF6",),
    11: ("PB9 PF7",),
    12: ("PB14", "PB15"),
    13: ("PA6 PF8",),
    14: ("PA7 PF9",),
}

# Teensy 4.1: the pins on the board's edges.
TEENSY_PINS = tuple(f"D{number}" for number in range(42))
TEENSY_RESERVED_PINS = {"the watchdog supervisor": "D28"}
TEENSY_SPI_PINS = {0: "D13 D12 D11", 1: "D27 D1 D26"}  # SCK, MISO, MOSI
TEENSY_ADC_PINS = "D14 D15 D16 D17 D18 D19 D20 D21 D22 D23 D24 D25 D26 D27 D38 D39 D40 D41"
TEENSY_PWM_PINS = "D2 D3 D4 D5 D6 D7 D8 D9 D22 D23 D33 D36 D37"  # FlexPWM's A and B outputs
# FlexPWM's X outputs, the quad timers, and the submodule that runs at the watchdog supervisor's frequency.
TEENSY_OTHER_PWM_PINS = "D0 D1 D10 D11 D12 D13 D14 D15 D18 D19 D24 D25 D28 D29"
TEENSY_COIL_PINS = "D19 D18 D14 D15"  # channels 0 to 3 of quad timer 3
TEENSY_XBAR_INPUTS = {  # the crossbar input through which a pin reaches an encoder
    "D0": 17, "D1": 16, "D2": 6, "D3": 7, "D4": 8, "D5": 17, "D7": 15, "D8": 14,
    "D30": 23, "D31": 22, "D32": 10, "D33": 9, "D36": 16, "D37": 17,
}  # fmt: skip
