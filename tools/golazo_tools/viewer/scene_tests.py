"""Saves scenario tests for the page, which chooses neither their paths nor their text."""

import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

from golazo.league.output import open_atomically
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo_tools.moments.scene_source import SceneTestSpec, format_pytest_command, format_scene_test
from golazo_tools.viewer.controls import SceneTestRequest
from golazo_tools.viewer.options import SceneOptions
from golazo_tools.viewer.source import MatchSource

MAX_TEST_COUNT = 1_000  # per run of the viewer
_MAX_NAME_LENGTH = 60  # characters of the match's name in a file name


class SavedTest(NamedTuple):
    command: str  # runs the test, and so shows its path
    source: str


class SceneTestWriter:
    """Writes new files in `options.test_directory`, and never replaces one."""

    def __init__(self, options: SceneOptions) -> None:
        self._options, self._test_count = options, 0

    def save_test(self, source: MatchSource, request: SceneTestRequest) -> SavedTest:
        if self._test_count >= MAX_TEST_COUNT:
            raise UserError(f"the limit of {MAX_TEST_COUNT:,} saved tests is reached: restart the viewer")
        options, color = self._options, Color(request.team)
        spec = SceneTestSpec(
            color,
            source.format_moment_name(request.time),
            request.duration_s,
            options.strategies[color],
            options.strategies[color.opponent],
            options.settings_path,
            options.test_directory,
        )
        text = format_scene_test(source.get_moment(request.time), spec)
        match_name = re.sub("[^a-z0-9]+", "_", source.name.lower().partition(".log")[0])[:_MAX_NAME_LENGTH]
        path = self._find_unused_path(
            f"test_{match_name.strip('_') or 'match'}_{int(request.time)}s_{color.label}"
        )
        with open_atomically(path, overwrite=False) as file:
            file.write(text.encode())
        self._test_count += 1
        return SavedTest(format_pytest_command(path), text)

    def _find_unused_path(self, stem: str) -> Path:
        stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        paths = (self._options.test_directory / f"{stem}.py" for stem in stems)
        return next(path for path in paths if not os.path.lexists(path))
