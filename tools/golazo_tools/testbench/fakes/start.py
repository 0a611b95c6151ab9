"""The entry point of a board's process: the boot sequence from reset to the REPL."""

import json
import sys

from golazo_tools.testbench.fakes import clock, costs, flash_memory, repl
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.system import SystemModule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def boot_board(settings_json: str) -> None:
    settings = json.loads(settings_json)
    chip.radio_pins = settings["radio_pins"]
    chip.pin_cells = settings["pin_cells"]
    chip.unique_id = b"virtual:" + settings["unique_id"].encode()  # serial_number.VIRTUAL_ID_PREFIX
    chip.cycles_per_1000_instructions = settings["cycles_per_1000_instructions"]
    chip.tick_phase_us = settings["tick_phase_us"]
    load_port = {"nucleo_f767zi": _load_stm32_port, "teensy41": _load_mimxrt_port}[settings["board"]]
    modules, memory = load_port(settings["flash_image_path"])
    flash_memory.mount_file_system(memory, settings["install_manifest_path"])
    sys.path[:] = ["", ".frozen", "/flash", "/flash/lib"]
    sys.modules.update(modules | {"time": clock})
    chip.start(settings["now_us"], settings["reset_cause"], settings["watchdog_us"])
    if _run_file("boot.py") and not settings["raw_repl"]:
        _run_file("main.py")
    repl.run_repl(settings["raw_repl"])


def _load_stm32_port(flash_image_path: str) -> "tuple[dict[str, Any], Any]":
    """Return the Nucleo's modules, by name, and its flash memory."""
    from golazo_tools.testbench.fakes import machine, pyb, stm

    system = SystemModule("NUCLEO-F767ZI with STM32F767")
    return {"pyb": pyb, "machine": machine, "stm": stm, "sys": system}, flash_memory.FlashMemory(
        flash_image_path
    )


def _load_mimxrt_port(flash_image_path: str) -> "tuple[dict[str, Any], Any]":
    """Return the Teensy's modules, by name, and its flash memory."""
    from golazo_tools.testbench.fakes.mimxrt import machine, usb
    from golazo_tools.testbench.fakes.mimxrt.flash_memory import QspiFlash

    chip.clock_mhz, chip.has_usb_flow_control = costs.TEENSY_CLOCK_MHZ, True
    system = SystemModule("Teensy 4.1 with MIMXRT1062DVJ6A", usb.stream, usb.stream)
    return {"machine": machine, "select": usb, "sys": system}, QspiFlash(flash_image_path)


def _run_file(name: str) -> bool:
    try:
        with open(name, "rb") as file:
            source = file.read()
    except OSError:
        return True
    return repl.run_source(source, name)
