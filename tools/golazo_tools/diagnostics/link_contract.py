"""A pytest contract for a team's own robot link. It sends only stop commands, so no robot moves."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import pytest

from golazo.league import clock
from golazo.league.network.links import RobotLink
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.runtime.plugin_worker import create_plugin, validate_feedback

_FRAME_PERIOD_S = 1 / 60
_FRAME_COUNT = 30
_MAX_CALL_DURATION_S = 0.004  # median; a slower `send` or `receive` delays the next commands
_FEEDBACK_TIMEOUT_S = 3.0


class LinkContract:
    """Subclass it as `TestSomething`, and set `link_name`."""

    link_name: str
    """The value of `--robots`, as `FILE.py:Class`."""
    settings = Settings()
    """Passed to the link's constructor."""
    robot_id: int | None = None
    """A robot that is switched on and must report, or None to test without a robot."""

    @pytest.fixture
    def link(self) -> Iterator[RobotLink]:
        with closing(create_plugin(self.link_name, self.settings)) as link:
            yield link

    @pytest.mark.parametrize("color", Color)
    @pytest.mark.parametrize("robot_count", [0, 1, ROBOT_ID_COUNT])
    def test_accepts_every_color_and_id(self, link: RobotLink, color: Color, robot_count: int) -> None:
        link.send(clock.get_time(), color, _create_stop_commands(robot_count))
        validate_feedback(link.receive(clock.get_time()))
        assert link.problem is None or isinstance(link.problem, str), "problem must be None or a str"

    def test_receive_works_before_the_first_send(self, link: RobotLink) -> None:
        timestamp = clock.get_time()
        for item in validate_feedback(link.receive(timestamp)):
            assert item.received <= timestamp, "RobotFeedback.received must be the argument of receive"

    def test_calls_do_not_block(self, link: RobotLink) -> None:
        commands = _create_stop_commands(ROBOT_ID_COUNT)
        durations: dict[str, list[float]] = {"send": [], "receive": []}
        for _ in range(_FRAME_COUNT):
            durations["send"].append(_time_call(lambda: link.send(clock.get_time(), Color.BLUE, commands)))
            durations["receive"].append(_time_call(lambda: link.receive(clock.get_time())))
            time.sleep(_FRAME_PERIOD_S)
        for method, values in durations.items():
            median = statistics.median(values)
            assert median < _MAX_CALL_DURATION_S, (
                f"{method} takes {median * 1000:.1f} ms: expected under {_MAX_CALL_DURATION_S * 1000:g} ms"
            )

    def test_can_be_reopened_after_close(self) -> None:
        for _ in range(2):
            with closing(create_plugin(self.link_name, self.settings)) as link:
                assert not link.problem, f"a new link reports: {link.problem}"

    def test_feedback_arrives_and_is_returned_once(self, link: RobotLink) -> None:
        """With `robot_id`, that robot must report. In any case no report may be returned twice."""
        deadline = time.monotonic() + _FEEDBACK_TIMEOUT_S
        has_reported = self.robot_id is None
        while not has_reported and time.monotonic() < deadline:
            link.send(clock.get_time(), Color.BLUE, [RobotCommand(self.robot_id or 0)])
            time.sleep(_FRAME_PERIOD_S)
            has_reported = any(item.id == self.robot_id for item in link.receive(clock.get_time()))
        assert has_reported, f"robot {self.robot_id} sent no feedback within {_FEEDBACK_TIMEOUT_S:g} s"
        results = [link.receive(clock.get_time()) for _ in range(_FRAME_COUNT)]
        assert not all(results), "receive must return only the feedback that is new since its last call"


def _create_stop_commands(robot_count: int) -> list[RobotCommand]:
    return [RobotCommand(robot_id, discharge=True) for robot_id in range(robot_count)]


def _time_call(function: Callable[[], object]) -> float:
    started_at = time.perf_counter()
    function()
    return time.perf_counter() - started_at
