"""Configuration for all tests: bounds-checked kernels, seeded property tests and external data."""

import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from golazo_tools.cli.main import build_app

pytest_plugins = ["golazo_tools.arena.pytest_plugin"]

# Without this, a kernel that reads out of bounds returns arbitrary values instead of raising.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does

settings.register_profile("golazo", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("golazo")


@pytest.fixture(autouse=True)
def isolate_parameter_backups(tmp_path_factory, monkeypatch):
    """Give each test an empty user data directory, in this process and its subprocesses."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="session")
def report_missing():
    """Return a function that reports a missing prerequisite: it skips the test, or fails it in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared_data(report_missing):
    """The directory of recordings from third-party programs and robots."""
    directory = Path(__file__).parent.parent / "shared" / "data"
    if not directory.is_dir():
        report_missing(f"test data directory {directory} does not exist")
    return directory


@pytest.fixture(scope="session")
def get_golazo_output():
    """Return a function that runs a command in this process, and returns its standard output.

    The command must succeed or raise: a `UserError` propagates to the test.
    """

    def run_command(*arguments):
        result = CliRunner().invoke(build_app(), [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run_command
