"""A strategy and its settings, in a form that any worker can load."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from golazo.model.color import Color
from golazo.model.settings import Settings
from golazo.plays.play import Strategy
from golazo.plays.strategies import BUILT_IN_STRATEGIES, REVISION_PREFIX, load_strategy, split_strategy_name
from golazo.plays.strategy_file import execute_strategy_file
from golazo_tools.arena.tournament.inputs import Digests, compute_digest, find_named_files, track_inputs
from golazo_tools.revisions.checkout import check_out_revision
from golazo_tools.revisions.executor import RevisionExecutor

MAX_DATA_BYTES = 2**24  # of the data files that are sent with each job


@dataclass(frozen=True)
class StrategyBundle:
    """Contains the strategy's files, so workers need no shared disk and an edit cannot affect a run."""

    name: str
    settings: Settings
    sources: tuple[tuple[str, bytes], ...] = ()  # the modules, by their paths from `directory`
    data_files: tuple[tuple[str, bytes], ...] = ()  # the data files that are known before a job
    directory: Path | None = None
    large_file_digests: tuple[str | None, ...] = ()  # of the known files that exceed `MAX_DATA_BYTES`

    @cached_property
    def digest(self) -> str:
        """A hash of the name, settings and files, which is independent of `directory`."""
        content = self.name, self.settings, self.sources, self.data_files, self.large_file_digests
        return hashlib.sha256(repr(content).encode()).hexdigest()

    @property
    def source_paths(self) -> list[Path]:
        return [self.directory / name for name, _ in self.sources] if self.directory else []

    @staticmethod
    def from_name(name: str, settings: Settings) -> StrategyBundle:
        if name in BUILT_IN_STRATEGIES:
            return StrategyBundle(name, settings)
        if name.startswith(REVISION_PREFIX):
            checkout = check_out_revision(name.removeprefix(REVISION_PREFIX))
            with closing(RevisionExecutor(checkout, settings)) as executor:
                executor.start_team(Color.BLUE)  # compiles and raises errors here instead of in each worker
            return StrategyBundle(REVISION_PREFIX + checkout.commit, settings)  # a branch name may move
        source_paths = execute_strategy_file(split_strategy_name(name)[0]).sources
        with track_inputs(source_paths) as digests:
            load_strategy(name)  # raises errors here instead of in a worker
        directory = source_paths[0].parent
        sources = tuple((path.relative_to(directory).as_posix(), path.read_bytes()) for path in source_paths)
        real_directory = Path(os.path.normpath(directory))
        data_paths = [*map(Path, digests), *find_named_files(source_paths, real_directory)]
        data_files, large_file_digests = _read_data_files(data_paths, real_directory)
        return StrategyBundle(
            name, settings, sources, tuple(data_files.items()), directory, large_file_digests
        )

    @contextmanager
    def open_strategy(self, inputs: Digests) -> Iterator[Strategy | str]:
        """Yield a new strategy or a revision's name, then add the digests of the files it read to `inputs`.

        It runs in `directory` if that still holds the same files, and otherwise in a temporary copy.
        """
        if self.directory is None:
            yield self.name if self.name.startswith(REVISION_PREFIX) else load_strategy(self.name)
            return
        file, attribute = split_strategy_name(self.name)
        files = dict(self.sources + self.data_files)
        with ExitStack() as stack:
            root = self.directory
            if not all(_has_content(root / name, content) for name, content in files.items()):
                root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                for name, content in files.items():
                    (root / name).parent.mkdir(parents=True, exist_ok=True)
                    (root / name).write_bytes(content)
            with track_inputs({root / name for name, _ in self.sources}) as digests:
                yield load_strategy(f"{root / file.name}:{attribute}")
        for text, digest in digests.items():
            path = Path(text)
            is_copy = root != self.directory and path.is_relative_to(root)
            inputs[os.path.normpath(self.directory / path.relative_to(root) if is_copy else path)] = digest


def _read_data_files(paths: list[Path], directory: Path) -> tuple[dict[str, bytes], tuple[str | None, ...]]:
    """Read the `paths` below `directory` that fit in `MAX_DATA_BYTES`, and hash the remaining ones."""
    contents: dict[str, bytes] = {}
    digests = []
    remaining_bytes = MAX_DATA_BYTES
    for path in dict.fromkeys(paths):
        if directory in path.parents and path.is_file() and os.access(path, os.R_OK):
            if (size := path.stat().st_size) <= remaining_bytes:
                contents[path.relative_to(directory).as_posix()] = path.read_bytes()
                remaining_bytes -= size
            else:
                digests.append(compute_digest(str(path)))
    return contents, tuple(digests)


def _has_content(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False
