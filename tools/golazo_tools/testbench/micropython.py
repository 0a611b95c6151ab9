"""The MicroPython of the virtual boards: conda-forge's build, downloaded once to the user's cache."""

import asyncio
import logging
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

import golazo_tools
from golazo.model.errors import UserError
from golazo_tools.flash import image

VERSION = "1.29"

_log = logging.getLogger(__name__)


@cache
def get_executable_path() -> Path:
    """Return the path of the MicroPython executable, and install it on first use."""
    if sys.platform == "win32":
        raise UserError("virtual boards need pseudo-terminals, which Windows lacks: use WSL")
    import fcntl

    directory = user_cache_path("golazo", ensure_exists=True) / f"micropython-{VERSION}"
    installed_marker = directory / "installed"
    with directory.with_name("micropython.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed_marker.exists():
            _log.info("downloading MicroPython %s from conda-forge (once)", VERSION)
            try:
                asyncio.run(_install_micropython(directory))
            except Exception as error:  # rattler's errors have no common base class
                raise UserError(
                    f"cannot download MicroPython {VERSION} ({error}): the first use needs internet access"
                ) from error
            installed_marker.touch()
    return directory / "bin" / "micropython"


def build_environment() -> dict[str, str]:
    """Return the environment in which MicroPython can import the fakes, the protocol and the firmware."""
    packages = (*image.PACKAGES.values(), Path(golazo_tools.__path__[0]))
    return {"MICROPYPATH": ":".join(str(package.parent) for package in packages)}


def run_script(source: str, files: Mapping[str, bytes], stdin: bytes = b"") -> str:
    """Run `source` in MicroPython and return its standard output.

    `files`, such as a firmware image, precede the source packages on the import path.
    """
    with tempfile.TemporaryDirectory() as directory:
        for path, content in files.items():
            Path(directory, path).parent.mkdir(parents=True, exist_ok=True)
            Path(directory, path).write_bytes(content)
        environment = {"MICROPYPATH": f"{directory}:{build_environment()['MICROPYPATH']}"}
        command = [str(get_executable_path()), "-X", "heapsize=16M", "-c", source]
        result = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    if result.returncode:
        raise RuntimeError(
            f"MicroPython exited with status {result.returncode}:\n{(result.stdout + result.stderr).decode()}"
        )
    return result.stdout.decode()


@cache
def get_architecture() -> str | None:
    """Return the mpy-cross architecture of the host's MicroPython."""
    return image.get_architecture(int(run_script("import sys; print(sys.implementation._mpy)", {})))


async def _install_micropython(directory: Path) -> None:
    import rattler

    specs = [f"micropython {VERSION}.*"]
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, directory, show_progress=False)
