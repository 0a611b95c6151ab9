"""The emergency stop and manual driving, through the real control loop on a simulated clock."""

import math
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from golazo.league import clock
from golazo.model.area import Area
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.settings import Settings
from golazo.model.settings.practice import PracticeSettings
from golazo.model.snapshot import ID, X, Y
from golazo.runtime import control_loop
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory
from golazo.runtime.team_process import STEP_TIMEOUT_S
from golazo_tools.practice.manual_control import ManualControl
from golazo_tools.practice.operator_override import OperatorOverride
from golazo_tools.practice.session import PracticeSession
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.viewer.controls import PAGE_MESSAGE_ADAPTER
from golazo_tools.viewer.team_channel import TeamChannel
from golazo_tools.viewer.team_controls import DriveRobot, PageDisconnected, SetEmergencyStop

AREA = Area(0.5, -2.0, 4.0, 2.0)
TICK_S, SEND_PERIOD_S, PAGE_CLOCK_OFFSET_S, MAX_STOP_DELAY_S = 1 / 240, 0.015, 500.0, 0.15


class ManualRig:
    """The sockets, the link, the viewer process and one page of a `ControlLoop`."""

    def __init__(self, monkeypatch, *, is_practice=True, has_cameras=True, area=AREA):
        self.simulator = Simulator(FIELD_B, seed=1)
        self.simulator.place_robot(Color.BLUE, 0, Vec(1.5, 0.0), math.pi / 2)
        self.simulator.place_robot(Color.BLUE, 1, Vec(1.5, -1.5))
        self.simulator.place_ball(Vec(3.0, 1.5))
        self.has_cameras, self.controller_command, self.input = has_cameras, None, {"is_held": False}
        self.controls, self.sent, self.records, self.delay_s, self._sent_at = [], [], [], 0.0, -1.0
        monkeypatch.setattr(clock, "get_time", lambda: self.simulator.time)
        monkeypatch.setattr(control_loop.ControlLoop, "_stop_robots", lambda loop: None)
        settings = Settings(practice=PracticeSettings(area=area or (), robot_ids=(0, 1)))
        self.supervisor = TeamSupervisor(create_team_factory(settings, "golazo"), "Golazo", Color.BLUE)
        self.supervisor.robot_ids = set(settings.practice.robot_ids)
        connections = SimpleNamespace(receivers=self, link=self, controller_requests=None)
        self.loop = control_loop.ControlLoop(connections, self.supervisor)
        self.session = PracticeSession(self.supervisor, settings.practice, self.loop.frames)
        self.manual = ManualControl(self.supervisor, self.session, settings, clock.get_time)
        channel = TeamChannel(self)
        self.supervisor.override = OperatorOverride(channel, self.manual if is_practice else None)
        self.tasks = [channel, *[self.session] * is_practice, self.supervisor.override]
        self.run(0.5)

    def run(self, duration_s):
        """Run the loop, and return the (time, commands by id) that it sent."""
        start_index, end_time = len(self.sent), self.simulator.time + duration_s
        # Without `freeze_heap`, whose garbage collection would dominate the test's duration.
        self.loop.run.__wrapped__(self.loop, lambda: self.simulator.time >= end_time, self.tasks)
        return self.sent[start_index:]

    def hold(self, duration_s, **fields):
        self.input = {"is_held": True, "direction": (1, 0), **fields}
        return self.run(duration_s)[-1][1].get(0)

    def get_position(self, robot_id=0):
        return next(Vec(row[X], row[Y]) for row in self.simulator.truth().robots if row[ID] == robot_id)

    def queue_control(self, control):
        control.received_at = self.simulator.time + self.delay_s
        self.controls.append(control)

    def wait_for_vision(self, timeout_s):
        self.simulator.advance(TICK_S)
        if self.input and (now := self.simulator.time) - self._sent_at >= SEND_PERIOD_S:
            self._sent_at = now
            self.queue_control(DriveRobot(sent_at=now + PAGE_CLOCK_OFFSET_S, **{"robot_id": 0} | self.input))

    def receive_packets(self, timeout_s):
        items = [item for item in self.simulator.vision() if self.has_cameras]
        if self.controller_command is not None:
            items.append(
                RefereeMessage(self.simulator.time, Stage(1), self.controller_command, 7, 0.0, source="gc")
            )
        return [(SimpleNamespace(time_ns=0), items)]

    def receive_controls(self, timeout_s):
        controls = [control for control in self.controls if control.received_at <= self.simulator.time]
        self.controls = self.controls[len(controls) :]
        return controls

    def write(self, record):
        self.records.append(record)

    def receive(self, now):
        return self.simulator.feedback(Color.BLUE)

    def send(self, now, color, commands):
        self.sent.append((self.simulator.time, {command.id: command for command in commands}))
        self.simulator.command(color, commands)


@pytest.fixture
def rig(monkeypatch):
    return ManualRig(monkeypatch)


def is_stop(commands):
    return all(command == RobotCommand(command.id) and command.discharge for command in commands.values())


def assert_stops_in_time(rig):
    lost_at = rig.simulator.time
    sent = rig.run(0.6)
    stop_index = next(index for index, (_, commands) in enumerate(sent) if is_stop(commands))
    assert 0 in sent[stop_index][1]
    assert sent[stop_index][0] - lost_at <= MAX_STOP_DELAY_S
    assert all(is_stop(commands) for _, commands in sent[stop_index:])


def disconnect_page(rig):
    rig.input = None
    rig.queue_control(PageDisconnected())


LOSSES = {
    "released": lambda rig: rig.input.update(is_held=False),
    "disconnected": disconnect_page,
    "silent": lambda rig: setattr(rig, "input", None),
    "queued_in_network": lambda rig: setattr(rig, "delay_s", 0.08),
    "burst_after_stall": lambda rig: setattr(rig, "delay_s", 0.3),
    "other_robot_selected": lambda rig: rig.input.update(robot_id=1),
    "emergency_stop": lambda rig: rig.queue_control(SetEmergencyStop(is_engaged=True)),
    "halt_command": lambda rig: rig.session.execute_command("halt"),
    "area_changed": lambda rig: rig.session.set_area((0.4, -2, 4, 2)),
    "game_controller": lambda rig: setattr(rig, "controller_command", Command.HALT),
}


@pytest.mark.parametrize("has_cameras", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
def test_loss_of_control_stops_robot_in_time(monkeypatch, loss, has_cameras):
    rig = ManualRig(monkeypatch, has_cameras=has_cameras)
    assert rig.hold(0.5, spin=0.1, is_dribbling=True, kick_speed=2).forward == pytest.approx(0.5)
    LOSSES[loss](rig)
    assert_stops_in_time(rig)


@pytest.mark.parametrize("phase_s", [0.1, 0.125, 0.15, 0.175])
def test_slow_team_does_not_delay_stop(monkeypatch, phase_s):
    rig = ManualRig(monkeypatch, has_cameras=False)
    assert rig.hold(phase_s).forward > 0
    rig.input, step_team = None, rig.supervisor.executor.step

    def step_slowly(*arguments, **options):
        rig.simulator.advance(STEP_TIMEOUT_S)
        return step_team(*arguments, **options)

    monkeypatch.setattr(rig.supervisor.executor, "step", step_slowly)
    assert_stops_in_time(rig)


def test_backlog_that_arrives_steadily_does_not_extend_control(rig):
    assert rig.hold(0.3).forward > 0
    rig.input, sent_at = None, rig.simulator.time + PAGE_CLOCK_OFFSET_S
    for index in range(20):
        rig.delay_s = 0.03 * index
        rig.queue_control(DriveRobot(sent_at=sent_at, is_held=True, robot_id=0, direction=(1, 0)))
    assert_stops_in_time(rig)


def test_loss_of_cameras_stops_robot(rig):
    assert rig.hold(0.3).forward > 0
    rig.has_cameras = False
    assert rig.run(0.15)
    assert all(is_stop(commands) for _, commands in rig.run(1.0)[1:])


def test_driving_resumes_only_after_release(rig):
    rig.hold(0.2)
    rig.input = None
    rig.run(0.2)
    assert rig.hold(0.2).forward == 0
    rig.hold(0.1, is_held=False)
    assert 0 < rig.hold(0.1).forward < 0.2


def test_second_page_cannot_take_over_or_extend_control(rig):
    rig.queue_control(DriveRobot(page_id=2, sent_at=500.5, is_held=False, robot_id=0))
    rig.hold(0.2)
    rig.input["page_id"] = 2
    assert_stops_in_time(rig)


def test_kick_chip_and_dribbler_reach_only_driven_robot(rig):
    rig.session.execute_command("force_start")
    rig.run(0.2)
    command = rig.hold(0.2, direction=(0, 0), kick_speed=6.5, is_chip=True, is_dribbling=True)
    assert (command, command.discharge) == (RobotCommand(0, kick_speed=6.0, chip=True, dribble=1.0), False)
    assert is_stop({1: rig.sent[-1][1][1]})


@pytest.mark.parametrize("side_command", ["halt", "swap_sides"])
def test_field_frame_at_full_speed_stays_in_area(rig, side_command):
    rig.session.execute_command(side_command)
    rig.run(0.1)
    max_x = 0.0
    for _ in range(70):
        rig.hold(0.05, frame="field", max_speed=2)
        max_x = max(max_x, rig.get_position().x)
    assert 0 < AREA.x_max - ROBOT_RADIUS_M - max_x < 0.1
    assert abs(rig.get_position().y) < 0.15


@pytest.mark.parametrize("side_command", ["halt", "swap_sides"])
def test_robot_reaches_target(rig, side_command):
    rig.session.execute_command(side_command)
    rig.run(0.1)
    rig.hold(3.0, target=(2.3, 0.6), max_speed=1)
    assert rig.get_position().distance_to(Vec(2.3, 0.6)) < 0.04


def test_robot_brakes_before_other_robot(rig):
    rig.hold(3.0, target=(1.5, -9), max_speed=2)
    assert rig.get_position(1).distance_to(Vec(1.5, -1.5)) < 0.005
    assert 2 * ROBOT_RADIUS_M < rig.get_position().distance_to(rig.get_position(1)) < 0.3


def test_untracked_robot_is_slow(monkeypatch):
    assert ManualRig(monkeypatch, has_cameras=False).hold(1.0, max_speed=2).forward == pytest.approx(0.5)


@pytest.mark.parametrize("fields", [{"frame": "field"}, {"target": (1, 1)}, {"robot_id": 5}])
def test_input_that_needs_tracking_or_foreign_robot_is_refused(monkeypatch, fields):
    rig = ManualRig(monkeypatch, has_cameras=False)
    rig.hold(0.2, **fields)
    assert all(is_stop(commands) for _, commands in rig.sent)
    assert rig.manual.build_status()["message"].startswith("robot ")


def test_robot_outside_area_is_refused(monkeypatch):
    rig = ManualRig(monkeypatch, area=Area(2.0, -2.0, 4.0, 2.0))
    assert rig.hold(0.2) is None
    assert "carry it" in rig.manual.build_status()["message"]


def test_driving_is_refused_while_game_controller_is_active(rig):
    rig.controller_command = Command.HALT
    rig.run(0.1)
    assert rig.hold(0.3) == RobotCommand(0)


@pytest.mark.parametrize("is_practice", [False, True])
def test_emergency_stop_latches_until_release(monkeypatch, is_practice):
    rig = ManualRig(monkeypatch, is_practice=is_practice)
    if is_practice:
        rig.session.execute_command("force_start")
    else:
        rig.controller_command = Command.FORCE_START
    assert not is_stop(rig.run(0.5)[-1][1])
    rig.queue_control(SetEmergencyStop(is_engaged=True))
    disconnect_page(rig)
    assert_stops_in_time(rig)
    if is_practice:
        rig.session.execute_command("force_start")
    assert all(is_stop(commands) and len(commands) == 2 for _, commands in rig.run(3.0))
    # Perception is told about the stop commands, so it does not flag the robots as unresponsive.
    assert all(robot.can_drive for robot in rig.supervisor.world.ours.values())
    rig.queue_control(SetEmergencyStop(is_engaged=False))
    assert is_stop(rig.run(0.3)[-1][1]) is is_practice


def test_driving_is_refused_without_practice(monkeypatch):
    rig = ManualRig(monkeypatch, is_practice=False)
    assert rig.hold(0.2) == RobotCommand(0)
    assert b"--practice" in rig.records[-1].payload


@pytest.mark.parametrize(
    "fields",
    [{"max_speed": 3}, {"direction": [2, 0]}, {"spin": math.nan}, {"robot_id": 16}, {"is_held": "yes"}],
)
def test_invalid_input_is_rejected(fields):
    message = {"type": "drive_robot", "sent_at": 1.0, "is_held": True, "robot_id": 0}
    assert PAGE_MESSAGE_ADAPTER.validate_python(message).is_held
    with pytest.raises(ValidationError):
        PAGE_MESSAGE_ADAPTER.validate_python(message | fields)
