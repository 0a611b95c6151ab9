"""Flashed as boot.py. It imports no firmware module, so it also runs after an interrupted flash."""

import machine

# The watchdog survives a soft reset. This timer feeds it during a flash, until main.py stops the timer.
_watchdog = machine.WDT(timeout=8000)
_watchdog.feed()  # a new timeout applies from the next feed
if "watchdog_feeder" not in globals():  # the mimxrt port would free a running timer that has no reference
    watchdog_feeder = machine.Timer(-1)
watchdog_feeder.init(period=100, callback=lambda _: _watchdog.feed(), hard=True)
