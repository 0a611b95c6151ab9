"""Flashed as boot.py. It imports no firmware module, so it also runs after an interrupted flash."""

import machine
import pyb

# A host that mounts the board as a USB drive can corrupt its file system.
pyb.usb_mode("VCP")

# The watchdog survives a soft reset. Timer 7 feeds it during a flash, until main.py stops the timer.
_watchdog = machine.WDT(timeout=30_000)
watchdog_feeder = pyb.Timer(7, freq=10, callback=lambda _: _watchdog.feed())
