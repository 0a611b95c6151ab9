"""Entry point of the viewer's "Play on from here": reads controls from standard input, and writes records."""

import logging
import os
import queue
import sys
import threading
from contextlib import closing, suppress

from golazo.league import records
from golazo.league.log import Record
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.frames import Geometry
from golazo.model.settings.file import load_settings
from golazo.runtime.reload_scheduler import ReloadScheduler
from golazo_tools.arena.match import Match
from golazo_tools.arena.moment_setup import apply_moment
from golazo_tools.arena.robot_build import apply_robot_settings
from golazo_tools.simulator.robot_file import load_robot
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.viewer import controls
from golazo_tools.viewer.continuation_request import ContinuationRequest
from golazo_tools.viewer.paced_match import PacedMatch
from golazo_tools.viewer.process import CONTROL_ERROR_RECORD_TYPE
from golazo_tools.viewer.team_channel import TeamChannel


class _ParentViewer:
    """The `ViewerConnection` to the parent process. This process exits when the parent closes its input."""

    is_open = True

    def __init__(self) -> None:
        # Redirect standard output, so that a strategy's `print` cannot corrupt the records.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._controls: queue.SimpleQueue[controls.SimulationMessage] = queue.SimpleQueue()
        threading.Thread(target=self._read_controls, daemon=True).start()

    def write(self, record: Record) -> None:
        self._output.write(record.to_bytes())

    def flush(self) -> None:
        self._output.flush()

    def receive_controls(self, timeout_s: float) -> list[controls.SimulationMessage]:
        self.flush()
        try:
            return [self._controls.get(timeout=timeout_s)]
        except queue.Empty:
            return []

    def _read_controls(self) -> None:
        for line in os.fdopen(os.dup(sys.stdin.fileno()), "rb"):
            self._controls.put(controls.SIMULATION_MESSAGE_ADAPTER.validate_json(line))
        os._exit(0)


def create_match(request: ContinuationRequest) -> Match:
    """Return a match at `request.moment`. After a stoppage, its referee restarts play automatically."""
    moment, options = request.moment, request.options
    settings = load_settings(options.settings_path)
    simulator = Simulator(moment.field, seed=0, robot=load_robot(options.robot_path))
    for color in Color:
        simulator.team_specs[color] = apply_robot_settings(simulator.robot, settings)
    robot_count = max(sum(robot.color is color for robot in moment.robots) for color in Color)
    match = Match(
        moment.field,
        *options.strategies,
        settings=(settings, settings),
        simulator=simulator,
        robot_count=robot_count,
    )
    apply_moment(match, moment)
    match.referee.resume()
    return match


def _run_match(request: ContinuationRequest, viewer: _ParentViewer) -> None:
    match = create_match(request)
    publish_status = TeamChannel(viewer).publish_status
    scheduler = ReloadScheduler(match.create_reloader(), request.options.settings_path, publish_status)
    for item in Geometry(request.moment.field), match.referee.message, records.Truth(match.simulator.truth()):
        viewer.write(records.encode_item(item, match.time, records.SIMULATED_EPOCH))
    with closing(match), closing(scheduler):
        paced_match = PacedMatch(match, viewer, scheduler)
        while not match.finished:
            paced_match.step()


def main(request: ContinuationRequest) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("golazo").setLevel(logging.INFO)
    viewer = _ParentViewer()
    with suppress(BrokenPipeError):
        try:
            _run_match(request, viewer)
        except UserError as error:
            viewer.write(Record(0, CONTROL_ERROR_RECORD_TYPE, str(error).encode(errors="replace")))
            viewer.flush()
            sys.exit(2)
        viewer.flush()


if __name__ == "__main__":
    main(ContinuationRequest.model_validate_json(sys.argv[1]))
