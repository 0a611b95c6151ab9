"""Replaces the strategies and settings of running teams: all of them, or after an error none."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from golazo.model.errors import UserError
from golazo.plays.fault import describe_exception, is_user_file
from golazo.runtime.settings_reload import reload_settings
from golazo.runtime.team_executor import InProcessExecutor
from golazo.runtime.team_factory import TeamFactory
from golazo.runtime.worker_protocol import ReloadReply, ReloadRequest
lazy from golazo.plays.checked_strategy import CheckedStrategy
lazy from golazo.plays.strategies import load_strategy

LOAD_TIMEOUT_S = 30.0  # ends an endless loop on import, but allows a large library or a kernel


class InProcessReloader:
    """Reloads in the calling thread. Executors that were not created from a `TeamFactory` are skipped."""

    def __init__(self, executors: Sequence[object]) -> None:
        self._factories = {
            executor: executor.make_team
            for executor in executors
            if isinstance(executor, InProcessExecutor) and isinstance(executor.make_team, TeamFactory)
        }
        self._reply: ReloadReply | None = None

    def list_sources(self) -> list[Path]:
        return [path for factory in self._factories.values() for path in factory.list_sources()]

    def start_reload(self, request: ReloadRequest) -> bool:
        self._reply = self.reload_teams(request)
        return True

    def pop_reload_reply(self) -> ReloadReply | None:
        reply, self._reply = self._reply, None
        return reply

    def reload_teams(self, request: ReloadRequest) -> ReloadReply:
        try:
            with _limit_duration(LOAD_TIMEOUT_S):
                factories = {
                    executor: _reload_factory(factory, request)
                    for executor, factory in self._factories.items()
                }
        except BaseException as error:  # a strategy file can raise anything
            message = str(error if isinstance(error, UserError) else describe_exception(error))
            return ReloadReply(message, self._list_repair_candidates(error), None)
        self._factories = factories
        for executor, factory in factories.items():
            executor.make_team = factory
            if executor.team:
                executor.team.reconfigure(factory.settings, factory.strategy)
        settings = next((factory.settings for factory in factories.values()), None)
        return ReloadReply(None, self.list_sources(), settings)

    def _list_repair_candidates(self, error: BaseException) -> list[Path]:
        """Return the files whose change may correct `error`, including modules that were never imported."""
        paths, cause = self.list_sources(), error.__cause__ or error
        for directory in {path.parent for path in paths}:
            paths += directory.glob("*.py")
            if isinstance(cause, ModuleNotFoundError) and cause.name:
                paths.append(directory / f"{cause.name.replace('.', '/')}.py")
        filenames = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(cause.__traceback__)]
        if isinstance(cause, SyntaxError) and cause.filename:
            filenames.append(cause.filename)
        return paths + [Path(filename).absolute() for filename in filenames if is_user_file(filename)]


def _reload_factory(factory: TeamFactory, request: ReloadRequest) -> TeamFactory:
    settings, strategy = factory.settings, factory.strategy
    if request.settings_path:
        settings = reload_settings(request.settings_path, settings)
    if request.has_source_changed and factory.list_sources():
        strategy = load_strategy(factory.strategy_name)
    if isinstance(strategy, CheckedStrategy):
        try:
            strategy.validate_settings(settings)
        except UserError as error:
            raise UserError(f"{request.settings_path}: {error}") from error
    return replace(factory, settings=settings, strategy=strategy)


@contextmanager
def _limit_duration(timeout_s: float) -> Iterator[None]:
    """Raise `TimeoutError` in the block after `timeout_s`, where the platform and thread have SIGALRM."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def raise_timeout(*_: object) -> None:
        raise TimeoutError(f"loading took over {timeout_s:g} s")

    previous_handler = signal.signal(signal.SIGALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_REAL, timeout_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
