"""The script that steps the team of another commit. Its `golazo` imports resolve to that commit's packages.

It therefore uses only what every commit since the first release provides: `Team.step`, `Decoder.items` and
the log format. Requests on standard input and replies on standard output are pickles of built-in types.
"""

import json
import logging
import os
import pickle
import sys
import time
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from typing import Any

lazy from pydantic import BaseModel

lazy from golazo.league import records
lazy from golazo.league.log import Record
lazy from golazo.model.color import Color
lazy from golazo.model.settings import Settings
lazy from golazo.team import Team

_log = logging.getLogger("golazo")


class TeamWorker:
    """Each public method handles the request of the same name."""

    def start_team(self, color: int, settings_json: str) -> list[str]:
        """Create the team. Return the keys in `settings_json` that this commit does not define."""
        values = json.loads(settings_json)
        unknown_keys = _remove_unknown_keys(values, Settings())
        self._team = Team(Color(color), Settings.model_validate_json(json.dumps(values)))
        self._decoder = records.Decoder()
        self._exception_count = 0
        return unknown_keys

    def step(
        self, now: float, record_tuples: list[tuple[int, int, bytes]]
    ) -> tuple[list[dict[str, Any]] | None, int, float | None]:
        """Return the commands (None after an exception), the total of lost frames and the CPU seconds."""
        messages: list[Any] = []
        for _, item in self._decoder.items(Record(*values) for values in record_tuples):
            messages += item.feedback if isinstance(item, records.Feedback) else [item]
        started_cpu_s = time.thread_time()
        try:
            commands = self._team.step(now, messages)
        except Exception:
            self._exception_count += 1
            if self._exception_count.bit_count() == 1:
                _log.exception("the revision's step failed, so its robots stop")
            return None, self._team.lost_frames + self._exception_count, None
        cpu_time_s = None if self._team.world is None else time.thread_time() - started_cpu_s
        rows = [
            {field.name: getattr(command, field.name) for field in fields(command)} for command in commands
        ]
        return rows, self._team.lost_frames + self._exception_count, cpu_time_s

    def get_substitutions(self) -> tuple[int | None, list[int]]:
        """Return the id of the requested keeper or None, and the ids of the robots to substitute."""
        if (world := self._team.world) is None:
            return None, []
        select_keeper = _find_substitution_function("select_replacement_keeper", "new_keeper")
        find_disabled = _find_substitution_function("find_disabled_robots", "broken")
        return select_keeper(world), [robot.id for robot in find_disabled(world)]


def _find_substitution_function(name: str, first_release_name: str) -> Callable[..., Any]:
    module = import_module("golazo.plays.substitution")
    function: Callable[..., Any] = getattr(module, name if hasattr(module, name) else first_release_name)
    return function


def _remove_unknown_keys(values: dict[str, Any], section: BaseModel, prefix: str = "") -> list[str]:
    """Remove the keys that `section` does not define from `values`, and return their dotted names."""
    unknown_keys = []
    for key in list(values):
        if key not in type(section).model_fields:
            unknown_keys.append(prefix + key)
            del values[key]
        elif isinstance(subsection := getattr(section, key), BaseModel):
            unknown_keys += _remove_unknown_keys(values[key], subsection, f"{prefix}{key}.")
    return unknown_keys


def serve_requests() -> None:
    """Reply to each `(method name, arguments)` with `(error message or None, result)`, until end of file."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a strategy may print
    logging.basicConfig(format="%(message)s")
    _log.setLevel(logging.INFO)
    worker = TeamWorker()
    while True:
        try:
            method_name, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = pickle.dumps((None, getattr(worker, method_name)(*arguments)))
        except Exception as error:
            reply = pickle.dumps((f"{type(error).__name__}: {error}", None))
        try:
            replies.write(reply)
            replies.flush()
        except BrokenPipeError:
            os._exit(0)  # the parent has exited, and a normal exit would flush again


if __name__ == "__main__":
    serve_requests()
