"""Lost responses, duplicate ids and a second host: each is reported, and none prolongs a motion."""

import pytest

from golazo.doctor import checks
from golazo.doctor.network_capture import NetworkCapture
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.geometry import Vec
from golazo.radio.duplicate_ids import describe_duplicate_ids, find_duplicate_ids
from golazo.radio.remote_robot import NoAnswerError, RemoteRobot
from golazo_protocol import packet
from golazo_tools.diagnostics import manual_control
from golazo_tools.diagnostics.self_test import run_self_test
from golazo_tools.flash.image import BoardRole
from golazo_tools.sysid.serial_rig import SerialRig
from golazo_tools.testbench.bench import build_flashed_files

IDLE_COMMANDS = [RobotCommand(3)]


def add_duplicate(bench, slot=4):
    board = bench.add_robot(slot, Vec(-2.0, slot / 4), flashed=False, suspended=True)
    board.install(
        build_flashed_files(BoardRole.ROBOT, 3, board=board.definition, architecture=bench.architecture)
    )
    return board


def drop_responses_after_first_motion(remote, board, monkeypatch):
    """Return a list that receives the time of each exchange in which the wheels are driven."""
    drive_times, receive = [], remote.connection.receive

    def receive_until_motion():
        responses = receive()
        if board.pins.duty.any():
            drive_times.append(remote.get_time())
        return [] if drive_times else responses

    monkeypatch.setattr(remote.connection, "receive", receive_until_motion)
    return drive_times


def assert_no_problem(link):
    assert link.problem is None


def get_distance(bench):
    return abs(bench.simulator.truth().robots[0, :2]).max()


def test_drive_ends_on_time_when_responses_are_lost(bench, board, remote, monkeypatch):
    board.pins.suspended = False
    drop_responses_after_first_motion(remote, board, monkeypatch)
    with pytest.raises(NoAnswerError):
        manual_control.drive_robot(remote, RobotCommand(3, forward=1.0), 0.3)
    assert 0.1 < get_distance(bench) < 0.32


@pytest.mark.parametrize(
    "send_request",
    [
        RemoteRobot.telemetry,
        RemoteRobot.stop_sampling,
        RemoteRobot.clear_faults,
        lambda robot: robot.get_parameter(0),
    ],
)
def test_request_timeout_ends_the_motion(bench, board, remote, monkeypatch, send_request):
    board.pins.suspended = False
    remote.start_sampling()
    drop_responses_after_first_motion(remote, board, monkeypatch)
    remote.set_velocity(forward=1.0)
    remote.wait(0.3)
    with pytest.raises(NoAnswerError):
        send_request(remote)
    remote.wait(0.5)
    assert get_distance(bench) < 0.42  # 0.3 s and the robot's command timeout


def test_repeated_successful_requests_sustain_the_motion(board, remote):
    remote.set_velocity(spin=5.0)
    while remote.get_time() < 0.6:
        remote.telemetry()
    assert board.pins.wheel_speeds.min() > 10


def test_self_test_ends_a_wheel_test_on_time_when_responses_are_lost(board, remote, monkeypatch):
    drive_times = drop_responses_after_first_motion(remote, board, monkeypatch)
    with pytest.raises(NoAnswerError):
        list(run_self_test(remote))
    assert 0.1 < drive_times[-1] - drive_times[0] < 0.14


def test_a_sysid_frame_does_not_wait_for_telemetry(remote, monkeypatch):
    rig, receive = SerialRig(remote), remote.connection.receive
    with rig.record_samples() as recording:
        monkeypatch.setattr(
            remote.connection,
            "receive",
            lambda: [data for data in receive() if packet.get_kind(data) != packet.TELEMETRY],
        )
        frame_times = [
            elapsed for elapsed in rig.iterate_frames(recording, 1.0) if rig.set_velocity(spin=2.0) is None
        ]
    assert len(frame_times) == 60


@pytest.mark.parametrize(
    "operation",
    [
        lambda robot: manual_control.drive_robot(robot, RobotCommand(3, forward=1.0), 0.3),
        lambda robot: list(run_self_test(robot)),
        lambda robot: robot.update_parameters({0: 1}, save=True),
        SerialRig,
    ],
)
def test_duplicate_id_is_reported_before_any_motion(bench, board, remote, operation):
    duplicate = add_duplicate(bench)
    with pytest.raises(UserError, match="duplicate id 3"):
        operation(remote)
    assert not board.pins.counts.any()
    assert not duplicate.pins.counts.any()


@pytest.mark.parametrize(("robot_count", "loss"), [(1, 0.0), (1, 0.3), (2, 0.0), (3, 0.0)])
def test_only_shared_ids_are_duplicates(bench, remote, robot_count, loss):
    for slot in range(4, 3 + robot_count):
        add_duplicate(bench, slot)
    bench.add_robot(9, Vec(1.0, 1.0))
    bench.loss = loss
    assert find_duplicate_ids(remote.connection, [2, 3, 9]) == ([3] if robot_count > 1 else [])


@pytest.mark.all_boards
def test_link_reports_a_duplicate_id_until_one_robot_is_switched_off(bench, link, run_link):
    run_link(link, IDLE_COMMANDS, 0.5, after_frame=lambda: assert_no_problem(link))
    duplicate = add_duplicate(bench)
    deadline = bench.get_time() + 3.0  # 15 absent robots leave about five polls a second for this id
    while link.problem is None and bench.get_time() < deadline:
        run_link(link, [RobotCommand(robot_id) for robot_id in range(16)], 0.1)
    assert link.problem.startswith("duplicate id 3:")
    duplicate.switch_off()
    run_link(link, IDLE_COMMANDS, 3.1)
    assert link.problem is None


def test_doctor_reports_a_duplicate_id_that_its_capture_missed(bench, link):
    add_duplicate(bench)
    results = checks._check_robots(NetworkCapture("Golazo", Color.BLUE, 1.0), link)
    assert next(results) == ("problem", "radio", describe_duplicate_ids([3]))


def test_replacement_robot_is_not_reported_as_a_duplicate(bench, board, link, run_link):
    run_link(link, IDLE_COMMANDS, 0.5)
    board.switch_off()
    add_duplicate(bench)
    assert run_link(link, IDLE_COMMANDS, 1.0, after_frame=lambda: assert_no_problem(link))


def test_link_reports_a_robot_controlled_by_another_host(bench, board, link, run_link):
    other_host = RemoteRobot(bench.connect(board))
    other_host.set_velocity()
    other_host.wait(0.05)
    other_host.set_velocity()
    feedback = run_link(link, IDLE_COMMANDS, 0.3, after_frame=other_host.set_velocity)
    assert feedback[-1].faults == ("follows_other_host",)
    assert run_link(link, IDLE_COMMANDS, 0.4)[-1].faults == ()


def test_drive_raises_if_another_host_controls_the_robot(remote, other_host):
    with pytest.raises(UserError, match="robot 3 follows another host"):
        manual_control.drive_robot(remote, RobotCommand(3, forward=1.0), 0.3)
    assert not other_host.telemetry().follows_other_host
