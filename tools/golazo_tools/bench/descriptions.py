"""Robots that differ only in their settings file: flashed, checked, driven, identified and drilled."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml, load_settings
from golazo.model.settings.robot import RobotSettings
from golazo.model.settings.shipped_robots import list_shipped_robots, load_shipped_robot
from golazo_tools.arena.drills.registry import DRILLS, summarize_trials
from golazo_tools.arena.drills.trial import DrillConfig
from golazo_tools.bench import Figure
from golazo_tools.bench._command import run_command
from golazo_tools.bench._descriptions import COMMANDS, create_random_robot, measure_velocity_error
from golazo_tools.bench.drills import SEEDS
from golazo_tools.diagnostics.self_test import run_self_test
from golazo_tools.simulator.robot_file import load_robot
from golazo_tools.simulator.spec import build_spec
from golazo_tools.testbench.bench import Bench

RANDOM_SEEDS = range(10)
IDENTIFIED_ROBOTS = ("geared", "direct-24v")
DRILL_SEEDS = SEEDS[:100]


def measure() -> Iterator[Figure]:
    robots = {name: load_shipped_robot(name) for name in list_shipped_robots()}
    robots |= {f"random {seed}": create_random_robot(seed) for seed in RANDOM_SEEDS}
    for name, robot in robots.items():
        yield from measure_virtual_robot(name, robot)
    for name in IDENTIFIED_ROBOTS:
        yield from measure_drills(name, robots[name])


def measure_virtual_robot(name: str, robot: RobotSettings) -> Iterator[Figure]:
    """Flash a blank virtual board, run the self-test, and drive it with the derived gains."""
    with tempfile.TemporaryDirectory() as directory, Bench() as bench:
        settings_path = _write_settings(directory, robot)
        board = bench.add_robot(0, spec=build_spec(robot.get_description()), flashed=False)
        environment = os.environ | {"XDG_DATA_HOME": directory}  # so that no backup restores tuned gains
        with bench.in_real_time():
            run_command(
                "flash",
                "--port",
                board.port,
                "--id",
                "0",
                "--settings",
                settings_path,
                environment=environment,
            )
        remote = bench.remote(0)
        failure_count = sum(not result.ok for result in run_self_test(remote))
        yield Figure(f"{name}: failed parts in robot check", failure_count, "parts", at_most=0)
        error = max(measure_velocity_error(bench, remote, command) for command in COMMANDS)
        yield Figure(f"{name}: largest velocity error", 100 * error, "%", at_most=3)


def measure_drills(name: str, robot: RobotSettings) -> Iterator[Figure]:
    """Run `golazo sysid` on a virtual board with random motors, and then the drills on its results."""
    with tempfile.TemporaryDirectory() as directory:
        settings_path, output_directory = _write_settings(directory, robot), Path(directory, "sysid")
        run_command("sysid", "--virtual", "1", "--settings", settings_path, "--out", output_directory)
        config = DrillConfig(
            settings=load_settings(output_directory / "settings.toml"),
            robot=load_robot(output_directory / "robot.json"),
        )
    for drill in ("pass", "placement"):
        summary = summarize_trials({seed: DRILLS[drill](seed, config) for seed in DRILL_SEEDS})
        percent = 100 * summary["successes"] / summary["trials"]
        yield Figure(f"{name}, identified: {drill}, of {summary['trials']} trials", percent, "%", at_least=90)


def _write_settings(directory: str, robot: RobotSettings) -> Path:
    path = Path(directory, "robot.toml")
    path.write_text(format_toml(Settings(robot=robot)), "utf-8")
    return path
