"""Build hook: generates the files that are installed but not committed."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compile_schemas(Path(self.root) / "host")
        bundle_page(Path(self.root) / "tools/golazo_tools/viewer/web")


def compile_schemas(host: Path) -> None:
    for schema in sorted(host.glob("golazo/league/proto/*.proto")):
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "--pyi_out=."]
        subprocess.run([*protoc, schema.relative_to(host).as_posix()], cwd=host, check=True)


def bundle_page(web: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit("npm is not on PATH: install Node.js 26, which building the viewer needs")
    installed = web / "node_modules/.package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (web / "package-lock.json").stat().st_mtime:
        subprocess.run([npm, "ci"], cwd=web, check=True)
    subprocess.run([npm, "run", "--silent", "build"], cwd=web, check=True)
