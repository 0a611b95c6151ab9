"""Resolves a git revision, and extracts its Python packages into the user's cache."""

import io
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from golazo.model.errors import UserError

_PACKAGE_PATHS = (
    "shared_protocol/golazo_protocol",
    "firmware/golazo_firmware",
    "host/golazo",
    "tools/golazo_tools",
)
_MARKER_PATH = "host/golazo/team.py"  # identifies a commit of this project
_COMMIT_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Checkout:
    """The packages of `commit`, with their generated protobuf modules, in `directory`."""

    commit: str
    directory: Path

    def build_environment(self) -> dict[str, str]:
        """Return environment variables with which Python imports this checkout instead of the installed."""
        roots = [str((self.directory / path).parent) for path in _PACKAGE_PATHS]
        search_path = os.pathsep.join(filter(None, [*roots, os.environ.get("PYTHONPATH")]))
        return os.environ | {"PYTHONPATH": search_path, "PYTHONSAFEPATH": "1"}


def check_out_revision(revision: str) -> Checkout:
    """Return the checkout of `revision`, and extract it unless it is cached.

    The repository is that of the working directory if it is a Golazo repository, and otherwise the one that
    contains this file. The full hash of a cached checkout requires neither git nor a repository.

    Raises:
        UserError: If git, the repository or `revision` is missing, or the extraction fails.
    """
    cache_root = user_cache_path("golazo") / "revisions"
    if _COMMIT_HASH.fullmatch(revision) and (cache_root / revision).is_dir():
        return Checkout(revision, cache_root / revision)
    repository = _find_repository()
    commit = _resolve_commit(repository, revision)
    if not (cache_root / commit).is_dir():
        try:
            _extract_commit(repository, commit, cache_root / commit)
        except OSError as error:
            raise UserError(f"cannot write to {cache_root}: {error.strerror}. Set XDG_CACHE_HOME") from error
    return Checkout(commit, cache_root / commit)


def _run_git(directory: Path, *arguments: str) -> bytes | None:
    """Return the standard output of git, or None if it fails."""
    try:
        result = subprocess.run(["git", "-C", directory, *arguments], capture_output=True, check=False)
    except OSError as error:
        raise UserError(f"cannot run git: {error.strerror}. Install git, and add it to PATH") from error
    return None if result.returncode else result.stdout


def _find_repository() -> Path:
    for directory in Path.cwd(), Path(__file__).parent:
        root = _run_git(directory, "rev-parse", "--show-toplevel")
        if root and ((repository := Path(os.fsdecode(root.rstrip(b"\r\n")))) / _MARKER_PATH).is_file():
            return repository
    raise UserError(f"{Path.cwd()} is not in a git repository of Golazo: run the command in a clone")


def _resolve_commit(repository: Path, revision: str) -> str:
    def resolve_name(name: str) -> str | None:
        output = _run_git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
        return output.decode().strip() if output else None

    # Two steps, because a suffix would become part of the pattern in `:/text`.
    object_hash = resolve_name(revision) if revision.isprintable() else None
    commit = object_hash and resolve_name(f"{object_hash}^{{commit}}")
    if not commit or not _COMMIT_HASH.fullmatch(commit):
        raise UserError(
            f"{repository} has no revision {revision!r}: expected a commit, branch or tag (see `git log`)"
        )
    if not resolve_name(f"{commit}:{_MARKER_PATH}"):
        raise UserError(f"revision {revision!r} has no {_MARKER_PATH}: choose a later commit")
    return commit


def _extract_commit(repository: Path, commit: str, output_directory: Path) -> None:
    """Create `output_directory` atomically, so that an interrupted or concurrent run never leaves a part."""
    archive = _run_git(repository, "archive", "--format=tar", commit, "--", *_PACKAGE_PATHS)
    if archive is None:
        raise UserError(
            f"git cannot read {', '.join(_PACKAGE_PATHS)} of commit {commit[:7]}: choose another revision"
        )
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output_directory.parent) as temporary_directory:
        staging_directory = Path(temporary_directory, commit)
        try:
            with tarfile.open(fileobj=io.BytesIO(archive)) as tar_file:
                tar_file.extractall(staging_directory, filter="data")
        except tarfile.TarError as error:
            raise UserError(
                f"cannot extract commit {commit[:7]}: {error}. Choose another revision"
            ) from error
        _compile_schemas(staging_directory / "host", commit)
        try:
            staging_directory.rename(output_directory)
        except OSError:
            if not output_directory.is_dir():  # otherwise a concurrent process has extracted the same commit
                raise


def _compile_schemas(source_root: Path, commit: str) -> None:
    schemas = [path.relative_to(source_root).as_posix() for path in sorted(source_root.rglob("*.proto"))]
    if not schemas:
        return
    if find_spec("grpc_tools") is None:
        raise UserError("a git revision needs the protobuf compiler: pip install 'golazo[revisions]'")
    command = [sys.executable, "-P", "-m", "grpc_tools.protoc", "-I.", "--python_out=.", *schemas]
    result = subprocess.run(command, cwd=source_root, capture_output=True, text=True, check=False)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise UserError(
            f"the schemas of commit {commit[:7]} do not compile: {cause}. Choose another revision"
        )
