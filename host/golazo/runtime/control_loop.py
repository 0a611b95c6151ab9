"""The real-time loop: it receives packets, steps the team once per frame and sends the commands."""

import time
from collections.abc import Callable, Sequence

from golazo.league import clock
from golazo.league.log import NS_PER_S, Record
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.frames import CameraFrame
from golazo.runtime.connections import TeamConnections
from golazo.runtime.duration_statistics import DurationStatistics
from golazo.runtime.frame_scheduler import FrameScheduler
from golazo.runtime.gc_control import freeze_heap
from golazo.runtime.supervisor import TeamSupervisor

_STOP_REPEAT_COUNT, _STOP_PERIOD_S = 5, 0.02  # links lose packets, so the final stop is repeated


# Runs after a frame's commands have been sent. It receives the timestamp, and must not block.
BackgroundTask = Callable[[float], None]


class ControlLoop:
    def __init__(self, connections: TeamConnections, supervisor: TeamSupervisor) -> None:
        assert connections.link is not None
        self.receivers = connections.receivers
        self.link = connections.link
        self.controller_requests = connections.controller_requests
        self.supervisor = supervisor
        self.scheduler = FrameScheduler()
        self.delays = DurationStatistics()  # from a frame's last camera packet until its commands are sent
        self.cpu_delays = DurationStatistics()  # the CPU time within that delay
        self.feedback: dict[int, RobotFeedback] = {}  # the latest, by robot id
        self.frames: dict[int, CameraFrame] = {}  # the latest, by camera id
        self._last_frame_at: float | None = None
        self._pending_records: list[Record] = []
        self._last_record_ns = 0

    @freeze_heap()
    def run(self, is_finished: Callable[[], bool], background_tasks: Sequence[BackgroundTask] = ()) -> None:
        """Run until `is_finished()` is true. Stop commands are sent on every exit, including exceptions."""
        try:
            while not is_finished():
                started_cpu_s = time.thread_time()
                self._receive_packets()
                self.supervisor.stop_if_override_expired(clock.get_time(), self.link)
                if (now := clock.get_time()) >= self.scheduler.next_step_at:
                    self._step_team(now, started_cpu_s)
                    for task in background_tasks:
                        task(now)
        finally:
            self._stop_robots()

    def _receive_packets(self) -> None:
        step_timeout_s = self.scheduler.next_step_at - clock.get_time()
        self.receivers.wait_for_vision(min(step_timeout_s, self.supervisor.get_override_timeout()))
        for record, items in self.receivers.receive_packets(0.0):
            self.supervisor.handle_messages(items)
            for item in items:
                if isinstance(item, CameraFrame):
                    self.scheduler.record_arrival((item.source, item.camera), item.received)
                    self._last_frame_at, self.frames[item.camera] = item.received, item
            self._pending_records.append(record)

    def _step_team(self, now: float, started_cpu_s: float) -> None:
        self.scheduler.record_step(now)
        feedback = self.link.receive(now)
        self.supervisor.handle_messages(feedback)
        commands = self.supervisor.step(now, self.link)
        if commands and self._last_frame_at is not None:
            self.delays.add(self.supervisor.sent_at - self._last_frame_at)
            self.cpu_delays.add(time.thread_time() - started_cpu_s + self._get_worker_cpu_time())
        self._last_frame_at = None
        self.feedback.update((robot.id, robot) for robot in feedback)
        self._write_records(now, commands, feedback)
        if self.controller_requests:
            self.controller_requests.poll(
                now, self.supervisor.color, self.supervisor.referee, self.supervisor.world
            )

    def _get_worker_cpu_time(self) -> float:
        """Return the CPU seconds of the last step that were spent in another process."""
        return 0.0 if self.supervisor.team else self.supervisor.executor.cpu_time_s or 0.0

    def _write_records(
        self, now: float, commands: Sequence[RobotCommand], feedback: Sequence[RobotFeedback]
    ) -> None:
        """Call after sending the commands: a write wakes another process, which may preempt this one."""
        for record in self._pending_records:
            # Timestamps must not decrease, and this packet may predate the previous step's records.
            self._last_record_ns = max(self._last_record_ns, record.time_ns)
            for sink in self.supervisor.sinks:
                sink.write(record._replace(time_ns=self._last_record_ns))
        self._pending_records.clear()
        self._last_record_ns = round(now * NS_PER_S)
        self.supervisor.write_records(now, commands, feedback)

    def _stop_robots(self) -> None:
        if self.supervisor.color is not None:
            for _ in range(_STOP_REPEAT_COUNT):
                self.link.send(
                    clock.get_time(), self.supervisor.color, self.supervisor.create_stop_commands()
                )
                time.sleep(_STOP_PERIOD_S)
            self._write_records(clock.get_time(), self.supervisor.create_stop_commands(), ())
