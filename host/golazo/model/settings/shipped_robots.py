"""The robot descriptions that are installed with Golazo, as settings files in `robots/`."""

from itertools import takewhile
from pathlib import Path

from golazo.model.errors import UserError
from golazo.model.settings.file import load_settings
from golazo.model.settings.robot import RobotSettings

_DIRECTORY = Path(__file__).with_name("robots")


def list_shipped_robots() -> list[str]:
    return sorted(path.stem for path in _DIRECTORY.glob("*.toml"))


def load_shipped_robot(name: str) -> RobotSettings:
    return load_settings(_find_file(name)).robot


def read_source_notes(name: str) -> str:
    """Return the TOML comment that states which values of the robot `name` are assumptions."""
    lines = _find_file(name).read_text("utf-8").splitlines(keepends=True)
    return "".join(takewhile(lambda line: line.startswith("#"), lines))


def _find_file(name: str) -> Path:
    if name.lower() not in list_shipped_robots():
        raise UserError(f"unknown robot '{name}': expected one of {', '.join(list_shipped_robots())}")
    return _DIRECTORY / f"{name.lower()}.toml"
