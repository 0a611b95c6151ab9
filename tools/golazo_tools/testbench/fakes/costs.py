"""Cortex-M7 instruction counts of the firmware's work, charged when it uses a peripheral.

"Measured" is a count on MicroPython's STM32 image in an emulator. "Estimated" is from timing the code on the
host against bytecode of known cost. docs/performance.md compares the result with the emulator's delays.
"""

CLOCK_MHZ = 216  # the Nucleo's
TEENSY_CLOCK_MHZ = 600
DEFAULT_CYCLES_PER_INSTRUCTION = 1.4  # assumed for an interpreter that runs from flash memory
PHASE_STEP_US = 383  # 1 ms by the golden ratio: its multiples spread evenly over the phases of a tick

# Measured. The longest tick processes a command, which at 60 Hz is one tick in 16.
MEAN_TICK_INSTRUCTIONS = 49_200
MAX_TICK_INSTRUCTIONS = 68_900
TICKS_PER_COMMAND = 16
SHORT_TICK_INSTRUCTIONS = (MEAN_TICK_INSTRUCTIONS * TICKS_PER_COMMAND - MAX_TICK_INSTRUCTIONS) // (
    TICKS_PER_COMMAND - 1
)

# Measured as 3.4 ms, here at the default cycles per instruction.
GARBAGE_COLLECTION_INSTRUCTIONS = 525_000
# Bytes allocated between collections. Fitted: release 0.1.0's base station collects twice a second.
FREE_HEAP_BYTES = 220_000

# Estimated, and rounded up for the C drivers.
MAIN_LOOP_PASS_INSTRUCTIONS = 7000
SPI_TRANSACTION_INSTRUCTIONS = 12_000  # the DMA set-up and the Python around it; excludes the transfer time
RECEIVED_PACKET_INSTRUCTIONS = 8000
SENT_PACKET_INSTRUCTIONS = 22_500
USB_FRAME_INSTRUCTIONS = 17_000
USB_FRAME_BYTES = 50
USB_STREAM_CALL_INSTRUCTIONS = 2500  # assumed for a poll and a one-byte transfer on the mimxrt port

# Fitted: the rest of the measured delay from a poll to its response.
TELEMETRY_PACKET_INSTRUCTIONS = 125_000
