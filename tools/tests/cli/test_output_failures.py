"""Commands in their own process, under termination signals and a file size limit."""

import json
import signal
import subprocess
import sys
import time

import pytest
from typer.main import get_command

from golazo.league.log import LogReader
from golazo_tools.cli.main import build_app
from golazo_tools.sysid.log_import import read_log

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and resource limits")

# Kernels are loaded first, so that the limit applies to the command's output and not to the kernel cache.
LIMIT_FILE_SIZE = """
import resource, {modules}
resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
"""
MATCH_MODULES = "golazo_tools.arena.match"


@pytest.mark.parametrize(
    ("command", "modules"),
    [
        ("settings --out old", "sys"),
        ("log tracks {data}/match-5s.log.gz --out old", MATCH_MODULES),
        ("log rerun {data}/match-5s.log.gz --team blue --record old", MATCH_MODULES),
        ("match --division B --duration 0.5 --record old", MATCH_MODULES),
        ("drill keeper --record old", MATCH_MODULES),
        ("sysid fit {data}/capture-suspended.csv --out old", "golazo_tools.sysid.identify"),
    ],
)
def test_overwrite_on_full_disk_keeps_old_file(tmp_path, shared_data, command, modules, run_golazo_process):
    (tmp_path / "old").write_text("old content")
    arguments = [argument.format(data=shared_data / "released/a80dd1f") for argument in command.split()]
    result = run_golazo_process(
        *arguments, "--overwrite", cwd=tmp_path, setup=LIMIT_FILE_SIZE.format(modules=modules)
    )
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    assert "File too large. Free disk space" in result.stderr.splitlines()[-1]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old content"}


def test_arena_results_on_full_disk_are_resumed(tmp_path, run_golazo_process):
    arguments = [
        "arena",
        "golazo",
        "press",
        "--matches",
        "1",
        "--duration",
        "0.1",
        "--jobs",
        "1",
        "--results",
        "results.jsonl",
        "--json",
    ]
    result = run_golazo_process(*arguments, cwd=tmp_path, setup=LIMIT_FILE_SIZE.format(modules=MATCH_MODULES))
    assert result.returncode == 2
    assert result.stderr.splitlines() == [
        "golazo: cannot write results.jsonl: File too large. Free disk space, or choose another path"
    ]
    assert json.loads(run_golazo_process(*arguments, cwd=tmp_path).stdout)["matches"] == 1
    assert json.loads((tmp_path / "results.jsonl").read_text().splitlines()[-1])["entrant"] == "golazo"


@pytest.mark.parametrize(
    ("signal_name", "expected_name"), [("SIGTERM", "stand.csv"), ("SIGHUP", "stand.partial.csv")]
)
def test_terminated_capture_keeps_its_samples_and_the_old_file(tmp_path, signal_name, expected_name):
    has_old_file = expected_name != "stand.csv"
    if has_old_file:
        (tmp_path / "stand.csv").write_text("old content")
    arguments = [
        "sysid",
        "capture",
        "--virtual",
        "1",
        "--mount",
        "suspended",
        "--levels",
        "24",
        "--out",
        "stand.csv",
        "--overwrite",
    ]
    command = [sys.executable, "-m", "golazo_tools", *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("6/24" in line for line in process.stderr)
        process.send_signal(getattr(signal, signal_name))
        assert f"the samples so far are in {expected_name}" in process.stderr.read()
    assert process.returncode == 128 + getattr(signal, signal_name)
    assert read_log(tmp_path / expected_name).duration > 2
    assert not has_old_file or (tmp_path / "stand.csv").read_text() == "old content"


def test_killed_match_keeps_old_file_and_a_readable_recording(tmp_path):
    (tmp_path / "match.log").write_text("old content")
    partial_path = tmp_path / "match.partial.log"
    command = [
        sys.executable,
        "-m",
        "golazo_tools",
        "match",
        "--division",
        "B",
        "--record",
        "match.log",
        "--overwrite",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (partial_path.exists() and partial_path.stat().st_size > 50_000):
            time.sleep(0.05)
        process.kill()
        process.stderr.read()  # ends when the writer process has exited too
    assert (tmp_path / "match.log").read_text() == "old content"
    assert sum(1 for _ in LogReader(partial_path)) > 10


def list_commands_with_required_parameters(command, names=()):
    if any(parameter.required for parameter in command.params):
        yield " ".join(names)
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from list_commands_with_required_parameters(subcommand, (*names, name))


def test_missing_required_option_prints_one_error_line(tmp_path, run_golazo_process):
    commands = [*list_commands_with_required_parameters(get_command(build_app())), "sysid", "sysid validate"]
    assert {"telemetry", "log tracks", "sysid capture"} <= set(commands)
    for command in commands:
        result = run_golazo_process(*command.split(), cwd=tmp_path)
        assert (command, result.returncode, result.stderr.count("\n")) == (command, 2, 1)
    assert not list(tmp_path.iterdir())
