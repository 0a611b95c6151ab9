"""Small Thumb programs on the emulated processor: instruction counts, exceptions and the whole board."""

import pytest

from golazo_tools.testbench.bench import Bench
from golazo_tools.testbench.board import Fault, UnsupportedByEmulatorError
from golazo_tools.testbench.emulator import system_control as control
from golazo_tools.testbench.emulator.flash_controller import FILE_SYSTEM_BYTES
from golazo_tools.testbench.emulator.memory import RAM_BASE
from golazo_tools.testbench.emulator.microcontroller import Microcontroller
from golazo_tools.testbench.emulator.processor import ProcessorFaultError
from golazo_tools.testbench.fakes.ipc_protocol import POWER_ON

RETURN, SLEEP_FOREVER = "4770", "bf30 e7fd"
MASK, UNMASK = "b672", "b662"
STIR = control.BASE + control.STIR
IRQ_0, IRQ_1 = control.FIRST_IRQ, control.FIRST_IRQ + 1


def load(register, value):
    """Return MOVW and MOVT: two instructions."""
    return " ".join(
        f"{opcode | half >> 12 | (half >> 11 & 1) << 10:x}"
        f" {(half >> 8 & 7) << 12 | register << 8 | half & 255:x}"
        for opcode, half in ((0xF240, value & 0xFFFF), (0xF2C0, value >> 16))
    )


def store(address, value):
    """Return five instructions that overwrite r0 and r1."""
    return f"{load(0, address)} {load(1, value)} 6001"


def count_down(iteration_count):
    """Return 2 + 2 × `iteration_count` instructions on r2."""
    return f"{load(2, iteration_count)} 3a01 d1fd"


@pytest.fixture
def create_chip(tmp_path, build_program):
    def create(main, handlers=None, cycles_per_1000_instructions=1000):
        path = tmp_path / "flash"
        path.write_bytes(bytes(FILE_SYSTEM_BYTES))
        program = build_program(f"{main} {SLEEP_FOREVER}", handlers)
        chip = Microcontroller(program, path, bytes(12), POWER_ON, cycles_per_1000_instructions)
        chip.system_control.write_register(control.ISER, 0b11)
        chip.system_control.write_register(control.IPR, 0x2080)  # IRQ 1 preempts IRQ 0
        ended = []
        chip.processor.on_exception_end = lambda *exception: ended.append(exception)
        return chip, ended

    return create


def test_instructions_are_counted_exactly_and_sleep_costs_none(create_chip):
    chip, _ = create_chip(count_down(1000))
    chip.run_until(1_000_000)
    assert (chip.clock.get_instruction_count(), chip.clock.get_cycle()) == (2003, 1_000_000)


def test_the_instruction_rate_follows_the_cycles_per_instruction(create_chip):
    chip, _ = create_chip(count_down(1_000_000), cycles_per_1000_instructions=2000)
    chip.run_until(100_000)
    assert chip.clock.get_instruction_count() == 50_000


def test_double_precision_arithmetic_runs(create_chip):
    chip, _ = create_chip(f"eeb7 0b08 ee20 0b00 {load(0, RAM_BASE)} ed80 0b00")  # d0 = 1.5; d0 *= d0
    chip.run_until(100)
    assert chip.memory.ram[:8].cast("d")[0] == 2.25


def test_a_nested_exception_is_excluded_from_the_count_and_preserves_registers(create_chip):
    handlers = {
        IRQ_0: f"{store(STIR, 1)} {count_down(100)} {RETURN}",
        IRQ_1: f"{count_down(10)} {RETURN}",
    }
    chip, ended = create_chip(f"{store(STIR, 0)} {count_down(50)} {store(RAM_BASE, 7)}", handlers)
    chip.run_until(10_000)
    assert ended == [(IRQ_1, 23), (IRQ_0, 208)]
    assert chip.memory.read_word(RAM_BASE) == 7


def test_a_lower_priority_exception_waits_for_the_active_one(create_chip):
    handlers = {IRQ_0: RETURN, IRQ_1: f"{store(STIR, 0)} {count_down(10)} {RETURN}"}
    chip, ended = create_chip(store(STIR, 1), handlers)
    chip.run_until(10_000)
    assert [number for number, _ in ended] == [IRQ_1, IRQ_0]


@pytest.mark.parametrize(
    ("mask", "unmask"),
    [(MASK, UNMASK), ("2380 f383 8811", "2300 f383 8811")],
    ids=["PRIMASK", "BASEPRI"],
)
def test_a_masked_exception_is_taken_as_soon_as_it_is_unmasked(create_chip, mask, unmask):
    main = f"{mask} {store(STIR, 0)} {count_down(500)} {unmask} {count_down(5000)}"
    chip, ended = create_chip(main, {IRQ_0: RETURN})
    chip.run_until(1000)
    assert ended == []
    chip.run_until(1030)
    assert ended == [(IRQ_0, 1)]


def test_a_masked_exception_ends_a_sleep(create_chip):
    chip, ended = create_chip(f"{MASK} bf30 {store(RAM_BASE, 7)} {UNMASK}", {IRQ_0: RETURN})
    chip.run_until(1000)
    assert chip.memory.read_word(RAM_BASE) == 0
    chip.system_control.write_register(control.STIR, 0)
    chip.run_until(2000)
    assert (chip.memory.read_word(RAM_BASE), len(ended)) == (7, 1)


def test_an_unmapped_access_raises(create_chip):
    chip, _ = create_chip(store(0x7000_0000, 1))
    with pytest.raises(ProcessorFaultError, match="Invalid memory write"):
        chip.run_until(100)


def test_an_image_drives_the_bench_and_is_reset_by_its_watchdog(tmp_path, build_program, encode_hex):
    gpio_f, watchdog, timer_7, usb = 0x4002_1400, 0x4000_3000, 0x4000_1400, 0x5000_0000
    writes = {
        gpio_f: 1 << 26,  # PF13, the charger, is an output
        gpio_f + 0x18: 1 << 13,
        usb + 0x804: 0,  # attached
        usb + 0x008: 1,
        timer_7 + 0x28: 107,  # 1 kHz, with its interrupt
        timer_7 + 0x2C: 999,
        timer_7 + 0x0C: 1,
        timer_7: 1,
        control.BASE + control.ISER + 4: 1 << 55 - 32,
        watchdog + 8: 799,  # 100 ms
        watchdog: 0xCCCC,
    }
    main = " ".join(store(*write) for write in writes.items())
    tick = f"{store(timer_7 + 0x10, 0)} {count_down(100)} {RETURN}"
    path = tmp_path / "image.hex"
    path.write_bytes(encode_hex(build_program(f"{main} {SLEEP_FOREVER}", {control.FIRST_IRQ + 55: tick})))
    with Bench(image=path) as bench:
        board = bench.add_robot(flashed=False)
        bench.wait(0.01)
        first_tick_count = board.tick_count
        bench.wait(0.04)
        assert (board.tick_count - first_tick_count, board.tick_instruction_count) == (40, 208)
        assert board.capacitor_v > 20
        with pytest.raises(UnsupportedByEmulatorError, match="TICK_HANGS needs a virtual board"):
            board.inject(Fault.TICK_HANGS)
        assert board.watchdog_reset_count == 0
        bench.wait(0.04)
        assert board.watchdog_reset_count == 1
