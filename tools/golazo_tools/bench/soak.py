"""A two-hour soak test with fault injection in the vision and referee streams."""

import gc
import resource
import sys
from collections.abc import Iterator
from contextlib import closing

from golazo.league.log import Record, RecordType
from golazo.league.network.receivers import STREAM_TIMEOUT_S, StreamReceiver
from golazo.league.network.sockets import find_free_addresses
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_B
from golazo.model.game import Phase
from golazo.model.referee import Command, RefereeMessage
from golazo.model.settings import Settings
from golazo.runtime.gc_control import freeze_heap
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory
from golazo_tools.arena.initial_positions import place_teams
from golazo_tools.arena.simulation import Simulation, SimulationOutput
from golazo_tools.bench import Figure
from golazo_tools.bench._fault_injection import FaultySender
from golazo_tools.referee.referee import Referee
from golazo_tools.simulator.realism import REALISTIC
from golazo_tools.simulator.simulator import Simulator

_TEAM_NAME = "Golazo"
_DURATION_S = 7200
_FRAME_RATE_HZ = 30  # the lowest rate at competitions, which halves the cost
_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # in the unit of ru_maxrss
_WARM_UP_DURATION_S = 1200  # in which caches fill and every type of stoppage occurs


class _DiscardingSink:
    """Discards records. Its presence makes the team draw and encode as for a recording."""

    def write(self, record: Record) -> None:
        pass


class SoakTest:
    """One supervised team in consecutive matches against stationary robots, with alternating colours."""

    def __init__(self, seed: int = 0) -> None:
        self.supervisor = TeamSupervisor(
            create_team_factory(Settings(), "golazo"), _TEAM_NAME, None, [_DiscardingSink()]
        )
        self.senders = FaultySender(2 * seed), FaultySender(2 * seed + 1)  # of vision and of the referee
        self.goal_count = self.blind_motion_frame_count = 0
        self.max_recovery_time_s = 0.0  # from the end of a fault until the team leaves HALT
        self._simulator = Simulator(FIELD_B, seed=seed, realism=REALISTIC._replace(frame_rate=_FRAME_RATE_HZ))
        vision, referee = find_free_addresses(2)
        self._streams = (
            StreamReceiver("vision", RecordType.VISION, vision),
            StreamReceiver("referee", RecordType.REFEREE, referee),
        )
        self._color = Color.YELLOW
        self._start_match()

    def run_for(self, duration_s: float) -> None:
        for _ in range(round(duration_s * _FRAME_RATE_HZ)):
            output = self._simulation.step(1 / _FRAME_RATE_HZ)
            self._deliver_packets(self._simulator.time, output)
            self._step_team(self._simulator.time)
            if self._referee.is_finished:
                self._start_match()

    def close(self) -> None:
        for stream in self._streams:
            stream.close()

    def _start_match(self) -> None:
        self._color, self._score, self._match_start_time = self._color.opponent, 0, self._simulator.time
        names = (_TEAM_NAME, "Dummy") if self._color is Color.BLUE else ("Dummy", _TEAM_NAME)
        place_teams(self._simulator)
        self._referee = Referee(FIELD_B, self._simulator, names=names)
        self._simulation = Simulation(self._simulator, self._referee, repeats_messages=True)

    def _deliver_packets(self, timestamp: float, output: SimulationOutput) -> None:
        vision_sender, referee_sender = self.senders
        for message in output.messages:
            sender = referee_sender if isinstance(message, RefereeMessage) else vision_sender
            sender.send_item(timestamp, message)
        for sender, stream in zip(self.senders, self._streams, strict=True):
            for datagram in sender.receive_datagrams(timestamp):
                if arrival := stream.process_datagram(datagram, timestamp):
                    self.supervisor.handle_messages(arrival.items)
        score = self._referee.message.get_team(self._color).score
        self.goal_count, self._score = self.goal_count + max(0, score - self._score), score

    def _step_team(self, timestamp: float) -> None:
        supervisor, simulator = self.supervisor, self._simulator
        feedback = {color: simulator.feedback(color) for color in Color}
        if supervisor.color is None or supervisor.team is None:
            supervisor.step(timestamp)
            return
        supervisor.handle_messages(feedback[supervisor.color])
        team = supervisor.team
        commands = supervisor.step(timestamp)
        supervisor.write_records(timestamp, commands)
        simulator.command(supervisor.color, commands)
        if timestamp - self._streams[0].last_received_at > STREAM_TIMEOUT_S + 1 / _FRAME_RATE_HZ:
            self.blind_motion_frame_count += any(command != RobotCommand(command.id) for command in commands)
        is_halted = team.world is None or team.world.game.phase is Phase.HALT
        if is_halted and self._referee.message.command is not Command.HALT:
            recovery_start_time = max(
                self._match_start_time, *(sender.fault_end_time for sender in self.senders)
            )
            self.max_recovery_time_s = max(self.max_recovery_time_s, timestamp - recovery_start_time)


def measure() -> Iterator[Figure]:
    with closing(SoakTest()) as soak, freeze_heap():
        soak.run_for(_WARM_UP_DURATION_S)
        objects, megabytes = _measure_memory()
        soak.run_for(_DURATION_S - 2 * _WARM_UP_DURATION_S)
        earlier_goal_count = soak.goal_count
        soak.run_for(_WARM_UP_DURATION_S)
        objects_after, megabytes_after = _measure_memory()
    yield Figure(
        "clock jumps of vision and referee", sum(sender.clock_jump_count for sender in soak.senders), ""
    )
    yield Figure("restarts of vision and referee", sum(sender.restart_count for sender in soak.senders), "")
    yield Figure("frames lost to exceptions", soak.supervisor.fault_count, "", at_most=0)
    yield Figure(
        "frames with motion commands during a vision timeout", soak.blind_motion_frame_count, "", at_most=0
    )
    yield Figure("maximum recovery time after a fault", soak.max_recovery_time_s, "s", at_most=3)
    yield Figure("goals in the last 20 minutes", soak.goal_count - earlier_goal_count, "", at_least=10)
    yield Figure("Python objects gained after 20 minutes", objects_after - objects, "", at_most=5000)
    yield Figure("peak memory gained after 20 minutes", megabytes_after - megabytes, "MB", at_most=5)


def _measure_memory() -> tuple[int, float]:
    gc.collect()
    return sys.getallocatedblocks(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MEGABYTE
