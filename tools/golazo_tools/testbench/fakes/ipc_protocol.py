"""The messages that a board's process and the bench exchange once per millisecond.

Each side sends CELL_COUNT 32-bit integers, then PACKET_COUNT radio packets; the bench appends USB bytes.
The board's USB output is the standard output of its process.
"""

PIN_COUNT = 7 * 16  # one cell for each pin of the Nucleo's ports A to G; see wiring.py for other pin maps
PACKET_COUNT = PIN_COUNT
# From the bench. A pin's cell is its level, its ADC reading, or the count of an encoder's A pin.
USB_BYTE_COUNT = PIN_COUNT + 1
FAULT = PIN_COUNT + 2
# From the board. A pin's cell is its duty cycle times HIGH, or the negated width in µs of a new pulse.
RESET = PIN_COUNT + 1
WATCHDOG_US = PIN_COUNT + 2  # until the watchdog expires, or 0; it keeps running through a soft reset
TICK_COUNT = PIN_COUNT + 3  # callbacks of the 1 kHz timer that have ended, each with the heap locked
ERASING = PIN_COUNT + 4
RAW_REPL = PIN_COUNT + 5  # whether the raw REPL is active; this persists through a soft reset
USB_LOST = PIN_COUNT + 6  # bytes dropped because the receive buffer was full
ALLOCATED_BYTES = PIN_COUNT + 7  # by the firmware since its main loop began, modulo 2^31
GARBAGE_COLLECTION_COUNT = PIN_COUNT + 8
RADIO_POWER_DBM = PIN_COUNT + 9
USB_FULL = PIN_COUNT + 10  # whether flow control holds the host's data back
TICK_INSTRUCTIONS = PIN_COUNT + 11  # emulated boards: of the tick that ended in this step, or 0
REGISTERS = PIN_COUNT + 12  # the first cell of the registers in registers.py
CELL_COUNT = REGISTERS + 14

HIGH = 10_000
SOFT_RESET, HARD_RESET, WATCHDOG_RESET, POWER_ON = 1, 2, 3, 4

# Faults to inject.
TICK_RAISES, TICK_HANGS, TICK_INTERRUPTED, MAIN_RAISES, MAIN_HANGS, RADIO_UNPOWERED, USB_COSTS_NO_TIME = (
    range(1, 8)
)
HEAP_LOCKED, HOST_NOT_READING = 8, 9

AIR_PACKET_FORMAT = "<qq8s32s"  # start and end in µs; channel, rate, CRC and address; payload
AIR_PACKET_BYTES = 56


def get_pin_cell(name: str) -> int:
    return "ABCDEFG".index(name[1]) * 16 + int(name[2:])
