"""Steps the default strategy of another commit in a subprocess, in lockstep with the caller."""

import logging
import pickle
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from golazo.league import records
from golazo.league.log import Record
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.errors import UserError
from golazo.model.messages import Message
from golazo.model.packed_lists import FeedbackList
from golazo.model.settings import Settings
from golazo.model.settings.practice import PracticeSettings
from golazo.plays.fault import StrategyFault
from golazo_tools.revisions.checkout import Checkout

_COMMAND_FIELDS = frozenset(field.name for field in fields(RobotCommand))
_EXIT_TIMEOUT_S = 5.0  # from the end of the subprocess's output to its exit status

_log = logging.getLogger(__name__)


class RevisionExecutor:
    """A `TeamExecutor` without a timeout, drawings or tracks. Messages are sent as log records.

    Every method raises `UserError` if the subprocess has exited. Call `close` to end it.
    """

    world = None
    latency_s = 0.0

    def __init__(self, checkout: Checkout, settings: Settings) -> None:
        self.fault: StrategyFault | None = None
        self.fault_count = 0
        self.cpu_time_s: float | None = None
        self.process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=checkout.build_environment(),
            start_new_session=True,  # the caller handles Ctrl-C
        )
        self._finalizer = weakref.finalize(self, _stop_process, self.process)
        self._name = f"git:{checkout.commit[:7]}"
        self._settings, self._color = settings, Color.BLUE

    def start_team(self, color: Color) -> None:
        self._color = color
        settings_json = self._settings.model_dump_json(exclude_defaults=True)
        if unknown_keys := self._call_worker("start_team", int(color), settings_json):
            _log.warning(
                "%s ignores settings that it does not define: %s", self._name, ", ".join(unknown_keys)
            )

    def poll_ready(self) -> bool:
        return True

    def step(self, now: float, messages: Sequence[Message], *, draws: bool) -> list[RobotCommand] | None:
        items: list[records.Item] = []
        feedback: list[RobotFeedback] = []
        for message in messages:
            if isinstance(message, FeedbackList):
                feedback.extend(message)
            elif isinstance(message, RobotFeedback):
                feedback.append(message)
            elif not isinstance(message, PracticeSettings):
                items.append(message)
        if feedback:
            items.append(records.Feedback(self._color, feedback))
        encoded = (records.encode_item(item, getattr(item, "received", now)) for item in items)
        record_tuples = [(record.time_ns, int(record.type), record.payload) for record in encoded]
        rows, self.fault_count, self.cpu_time_s = self._call_worker("step", now, record_tuples)
        if rows is None:
            return None
        return [RobotCommand(**{name: row[name] for name in row.keys() & _COMMAND_FIELDS}) for row in rows]

    def finish_step(self, now: float, sent_commands: Sequence[RobotCommand] | None = None) -> list[Record]:
        return []

    def get_substitutions(self) -> tuple[int | None, list[int]]:
        """Return the id of the requested keeper or None, and the ids of the robots to substitute."""
        keeper_id, robot_ids = self._call_worker("get_substitutions")
        return keeper_id, robot_ids

    def close(self) -> None:
        self._finalizer()

    def _call_worker(self, method_name: str, *arguments: object) -> Any:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        try:
            pickle.dump((method_name, arguments), self.process.stdin)
            self.process.stdin.flush()
            error_message, result = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_EXIT_TIMEOUT_S)
            self.close()
            status = self.process.returncode
            cause = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            raise UserError(
                f"the process of {self._name} {cause}: retry, or choose another revision"
            ) from error
        if error_message:
            self.close()
            raise UserError(f"{self._name} failed with {error_message}. Choose another revision")
        return result


def _stop_process(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:  # closes the pipes and waits
        process.kill()
