"""The outcomes of finished jobs as JSON lines, from which an interrupted tournament resumes."""

import json
from pathlib import Path
from typing import Self

from golazo.league.output import translate_write_errors, write_text_files
from golazo.model.errors import UserError
from golazo_tools.arena.tournament.inputs import Digests, compute_digest
from golazo_tools.arena.tournament.match_job import MatchJob, MatchOutcome

_FORMAT_NAME = "golazo-arena"
_FORMAT_VERSION = 1


class ResultCache:
    """An append-only file. Results of other code, settings or data files are kept, but never used."""

    def __init__(self, path: Path) -> None:
        self._outcomes: dict[str, MatchOutcome] = {}
        self._path = path
        self._current_digests: Digests = {}
        with translate_write_errors(path):
            if path.exists() and not path.is_file():
                raise UserError(f"{path} is not a regular file: give --results the path of one")
            text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
            self._load_outcomes(path, text)
            if not text.strip():
                text = json.dumps({"format": _FORMAT_NAME, "version": _FORMAT_VERSION}) + "\n"
                write_text_files({path: text}, overwrite=True)
            self._file = path.open("ab", buffering=0)
        self._separator = "" if text.endswith("\n") else "\n"  # after a truncated line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def __contains__(self, job: MatchJob) -> bool:
        return job.key in self._outcomes and self._has_current_inputs(self._outcomes[job.key])

    def __getitem__(self, job: MatchJob) -> MatchOutcome:
        return self._outcomes[job.key]

    def add_outcome(self, job: MatchJob, outcome: MatchOutcome) -> None:
        self._outcomes[job.key] = outcome
        names = {"entrant": job.candidate.name, "opponent": job.opponent.name}
        self._append_entry({"key": job.key, **names, "outcome": outcome})

    def _load_outcomes(self, path: Path, text: str) -> None:
        entries = [_parse_entry(line) for line in text.splitlines() if line.strip()]
        if entries and entries[0].get("format") != _FORMAT_NAME:
            raise UserError(f"{path} is not a file of arena results: choose another name")
        if entries and entries[0].get("version") != _FORMAT_VERSION:
            raise UserError(
                f"{path} has format version {entries[0].get('version')} from a later release, "
                f"expected {_FORMAT_VERSION}: update Golazo, or choose another name"
            )
        self._outcomes = {
            entry["key"]: entry["outcome"] for entry in entries if {"key", "outcome"} <= set(entry)
        }

    def _append_entry(self, entry: MatchOutcome) -> None:
        data = f"{self._separator}{json.dumps(entry)}\n".encode()
        with translate_write_errors(self._path):
            while data:
                data = data[self._file.write(data) :]
        self._separator = ""

    def _has_current_inputs(self, outcome: MatchOutcome) -> bool:
        inputs: Digests = outcome.get("inputs", {})
        for path in inputs.keys() - self._current_digests.keys():
            self._current_digests[path] = compute_digest(path)
        return inputs.items() <= self._current_digests.items()


def _parse_entry(line: str) -> MatchOutcome:
    """Return an empty dict for a truncated `line`, so that its job is executed again."""
    try:
        entry = json.loads(line)
    except ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}
