"""Validates output paths before an experiment starts, so that its results can be saved."""

from collections.abc import Iterable
from pathlib import Path

from golazo.league.output import OutputFile, require_distinct_files, translate_write_errors
from golazo.model.errors import UserError


def check_outputs(paths: Iterable[Path | None], overwrite: bool, source: Path | None = None) -> None:
    """Raise `UserError` if two `paths` are equal, or one is `source` or exists without `overwrite`."""
    output_paths = [path for path in paths if path]
    if len({path.resolve() for path in output_paths}) < len(output_paths):
        raise UserError(
            f"the output paths {', '.join(map(str, output_paths))} contain a duplicate: "
            "expected distinct paths"
        )
    for path in output_paths:
        require_distinct_files(source, path)
        if path.exists() and not overwrite:
            raise UserError(f"{path} exists already: choose another name, or add --overwrite")


def check_writable(path: Path, overwrite: bool, size_bytes: int) -> None:
    """Raise `UserError` if `size_bytes` cannot be written to `path`. Its content stays unchanged."""
    if path.exists() and not path.is_file() and not path.is_dir():  # a pipe or a device
        return
    output = OutputFile(path, overwrite)
    try:
        with translate_write_errors(path):
            output.file.write(bytes(size_bytes))
        output.sync()
    finally:
        output.discard()
