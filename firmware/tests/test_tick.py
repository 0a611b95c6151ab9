import ast
from pathlib import Path

import numba
import numpy as np
import pytest

import golazo_tools.simulator.drivetrain  # noqa: F401  (registers the firmware's functions with Numba)
from golazo.model.settings.robot import RobotDescription
from golazo_firmware.robot import description, wheel_control
from golazo_firmware.robot.wheel_control import (
    BATTERY,
    BRAKE,
    COUNTS,
    DUTY,
    set_target_velocity,
    step_controller,
)
from golazo_tools.bench._descriptions import create_random_robot
from golazo_tools.flash import image
from golazo_tools.flash.description import build_description_file
from golazo_tools.flash.image import BoardRole
from golazo_tools.testbench import micropython
from golazo_tools.testbench.bench import build_flashed_files

RANDOMIZED_TICKS = Path(__file__).with_name("randomized_ticks.py").read_text()
DESCRIPTIONS = (
    RobotDescription(),
    RobotDescription(wheel_radius=0.015, wheel_distance=0.12, encoder_counts=200, current_limit=20),
    RobotDescription(wheel_angles_deg=(10, 175, -165, -10), wheel_radius=0.016, encoder_counts=32_768),
    RobotDescription(
        wheel_radius=0.06, wheel_distance=0.04, motor_resistance=15, current_limit=3, battery_cells=8
    ),
    *(create_random_robot(seed).get_description() for seed in range(3)),
)
DESCRIPTION_FILES = b"|".join(map(build_description_file, DESCRIPTIONS))
RANGE_CHECK_TEMPLATE = (
    "_r if -1073741824 <= (_r := {}) < 1073741824 else _overflow"  # undefined, so it raises
)


class FunctionInstrumenter(ast.NodeTransformer):
    """Adds range checks to the tick's functions, since the Unix port has 63-bit integers."""

    def visit_FunctionDef(self, node):
        is_setup = node.name in ("__init__", "create_drive_state", "create_thermal_state", "load_description")
        return node if is_setup or not node.returns else RangeCheckInserter().generic_visit(node)


class RangeCheckInserter(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        can_overflow = isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.LShift)
        return (
            ast.parse(RANGE_CHECK_TEMPLATE.format(ast.unparse(node)), mode="eval").body
            if can_overflow
            else node
        )

    def visit_AugAssign(self, node):
        result = ast.BinOp(ast.parse(ast.unparse(node.target), mode="eval").body, node.op, node.value)
        return ast.Assign([node.target], self.visit(result), lineno=node.lineno)


def build_instrumented_image(transform=lambda source: source):
    files = {}
    for module in image.list_modules(BoardRole.ROBOT):
        path = image.get_source_path(module)
        tree = ast.parse(transform(path.read_text()))
        in_tick = ".robot." in module or module.endswith("nucleo_robot")
        name = module.replace(".", "/") + ("/__init__.py" if path.name == "__init__.py" else ".py")
        # MicroPython allocates a tuple for `a, b = (c, d)`.
        files[name] = ast.unparse(
            TupleParenthesesRemover().visit(FunctionInstrumenter().visit(tree) if in_tick else tree)
        ).encode()
    return files


class TupleParenthesesRemover(ast.NodeTransformer):
    def visit_Assign(self, node):
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
            node.value = ast.Name(", ".join(map(ast.unparse, node.value.elts)))
        return node


def test_100000_ticks_allocate_nothing_and_stay_within_31_bits_and_machine_code_equals_source():
    flashed = micropython.run_script(
        RANDOMIZED_TICKS, build_flashed_files(BoardRole.ROBOT), DESCRIPTION_FILES
    )
    ticks, driven, kicks, _ = map(int, flashed.split())
    assert ticks == 100_000
    assert driven > 40_000
    assert kicks > 100
    assert micropython.run_script(RANDOMIZED_TICKS, build_instrumented_image(), DESCRIPTION_FILES) == flashed


def test_range_check_detects_a_31_bit_overflow():
    overflowing_image = build_instrumented_image(
        lambda source: source.replace("const(100_000)", "const(900_000)")
    )
    with pytest.raises(RuntimeError, match="wheel_control"):
        micropython.run_script(RANDOMIZED_TICKS, overflowing_image, DESCRIPTION_FILES)


MICROPYTHON_SCRIPT = """
import sys
from array import array
from golazo_firmware.robot.wheel_control import *
from golazo_firmware.robot.description import REFERENCE
drive, row = create_drive_state(REFERENCE.constants["drive"]), array("i", [0] * 8)
drive[CURRENT_LIMIT : CURRENT_LIMIT + 4] = array("i", [10_000] * 4)
while sys.stdin.buffer.readinto(row):
    set_target_velocity(drive, row[0], row[1], row[2])
    drive[BATTERY] = row[3]
    drive[COUNTS : COUNTS + 4] = row[4:]
    step_controller(drive)
    print(*drive[DUTY : BRAKE + 4])
"""


@numba.njit
def run_numba_controller(drive, rows, outputs):
    for tick in range(len(rows)):
        set_target_velocity(drive, rows[tick, 0], rows[tick, 1], rows[tick, 2])
        drive[BATTERY] = rows[tick, 3]
        for wheel in range(4):
            drive[COUNTS + wheel] = rows[tick, 4 + wheel]
        step_controller(drive)
        for wheel in range(4):
            outputs[tick, wheel], outputs[tick, 4 + wheel] = drive[DUTY + wheel], drive[BRAKE + wheel]


def test_micropython_and_the_simulator_give_identical_duties():
    rng, ticks = np.random.default_rng(4), 20_000
    commands = np.repeat(rng.integers(-1000, 1000, (ticks // 16, 3)), 16, axis=0)
    counts = np.repeat(rng.integers(-25, 25, (ticks // 50, 4)), 50, axis=0)
    rows = np.hstack((commands, rng.integers(13_000, 17_000, (ticks, 1)), counts)).astype(np.int32)
    simulated = np.zeros((ticks, 8), np.int64)
    drive = np.array(wheel_control.create_drive_state(description.REFERENCE.constants["drive"]))
    drive[wheel_control.CURRENT_LIMIT : wheel_control.CURRENT_LIMIT + 4] = 10_000
    run_numba_controller(drive, rows, simulated)
    printed = micropython.run_script(MICROPYTHON_SCRIPT, build_flashed_files(BoardRole.ROBOT), rows.tobytes())
    assert np.array_equal(np.array(printed.split(), np.int64).reshape(ticks, 8), simulated)
    assert len(np.unique(simulated[:, :4])) > 5000
    assert simulated[:, 4:].any()
